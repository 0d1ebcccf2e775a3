"""Frozen networks that give one pooled vector for each image and layer."""
