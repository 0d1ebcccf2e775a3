"""Per-layer features in Parquet shards: writing, resuming and reading."""
