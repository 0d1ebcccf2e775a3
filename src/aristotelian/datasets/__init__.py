"""Datasets: where they come from, how they are read, and the image store that they become."""
