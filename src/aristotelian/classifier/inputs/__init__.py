"""Decode, check and resize the images that a classifier is given."""
