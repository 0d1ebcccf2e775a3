"""A study: its config, its keyed files, its jobs, and the scores that git keeps. Nothing here imports Snakemake."""
