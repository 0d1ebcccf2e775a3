"""A study's typed configuration."""
