"""Read labels from class folders and tables."""
