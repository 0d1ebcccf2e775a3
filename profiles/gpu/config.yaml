# A workstation with NVIDIA GPUs: one extraction on each, and an error where `auto` would settle for the CPU.
# Keys and content decide what is out of date, so Snakemake's other triggers would only repeat work.
rerun-triggers: [mtime]
# Every write is atomic, so an output that is there when a run is interrupted is whole.
keep-incomplete: true
rerun-incomplete: true
# The default scheduler's solver is an x86 program, which does not start on Apple silicon.
scheduler: greedy
# One download at a time, so that the weights can fail before any large dataset starts.
resources: [connections=1]
cores: all
config: [device=cuda]
# One failed job should not leave the GPUs idle for the night.
keep-going: true
