"""One file for each name in `comparison.methods`. Each has a `contenders(task)`; see `comparison.contest`."""
