"""One module for each figure, or for each run of like ones."""
