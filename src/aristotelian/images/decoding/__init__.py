"""Decode a user's image file as a viewer would show it."""
