"""What the Snakefile needs to know: paths, keys and stamps. Nothing here imports Snakemake."""
