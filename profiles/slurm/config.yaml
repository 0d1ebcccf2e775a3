# A SLURM cluster with a shared file system. Copy this folder and edit it: see docs/researcher/scaling.md.
# Keys and content decide what is out of date, so Snakemake's other triggers would only repeat work.
rerun-triggers: [mtime]
# Every write is atomic, so an output that is there when a run is interrupted is whole.
keep-incomplete: true
rerun-incomplete: true
# The default scheduler's solver is an x86 program, which does not start on Apple silicon.
scheduler: greedy
# One download at a time, so that the weights can fail before any large dataset starts.
resources: [connections=1]
executor: slurm
jobs: 50
# Downloads run on the submit host.
local-cores: 2
latency-wait: 60
keep-going: true
# A second attempt gets twice the memory and time, and extraction goes on from its last shard.
retries: 1
# A script survives spaces in paths and limits on a command's length, where `sbatch --wrap` may not.
slurm-pass-command-as-script: true

# default-resources:
#   slurm_account: my-project
#   slurm_partition: cpu

# The rule `extract` does all the work on a GPU. It asks for one, as `--gpus=1`, unless the study has `device: cpu`.
# set-resources:
#   extract:
#     slurm_partition: gpu
#     gpu_model: a100 # --gpus=a100:1
#     # Or, for a cluster that wants --gres:
#     gpu: 0
#     gres: "gpu:1"
