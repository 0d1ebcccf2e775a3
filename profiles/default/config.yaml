# Keyed paths and stamps decide what is out of date, so Snakemake's other triggers would only repeat work.
rerun-triggers: [mtime]
rerun-incomplete: true
