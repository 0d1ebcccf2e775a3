"""Download and verify the datasets' raw files."""
