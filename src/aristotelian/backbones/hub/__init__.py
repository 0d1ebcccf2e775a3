"""Fetch a model from the Hugging Face Hub, and run it as its own library does."""
