"""The commands that fit, use and review an image classifier."""
