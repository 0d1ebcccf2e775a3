"""One module for each pair of tables."""
