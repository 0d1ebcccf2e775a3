"""Estimate what a study still has to download, compute and store."""
