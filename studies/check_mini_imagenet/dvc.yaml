# Written from studies/check_mini_imagenet.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
stages:
  features:
    cmd: "aristotelian run studies/check_mini_imagenet.yaml features"
    wdir: ../..
    params:
      - "studies/check_mini_imagenet.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
    outs:
      - "data/studies/check_mini_imagenet/plans": { persist: true }
      - "data/studies/check_mini_imagenet/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/check_mini_imagenet.yaml scores"
    wdir: ../..
    params:
      - "studies/check_mini_imagenet.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
      - "data/studies/check_mini_imagenet/plans"
      - "data/studies/check_mini_imagenet/features"
    outs:
      - "data/studies/check_mini_imagenet/sweeps": { persist: true }
      - "data/studies/check_mini_imagenet/selections": { persist: true }
      - "data/studies/check_mini_imagenet/encoders": { persist: true }
      - "data/studies/check_mini_imagenet/all_way": { persist: true }
      - "data/studies/check_mini_imagenet/episodic": { persist: true }
  report:
    cmd: "aristotelian run studies/check_mini_imagenet.yaml report"
    wdir: ../..
    params:
      - "studies/check_mini_imagenet.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
      - "data/studies/check_mini_imagenet/sweeps"
      - "data/studies/check_mini_imagenet/selections"
      - "data/studies/check_mini_imagenet/encoders"
      - "data/studies/check_mini_imagenet/all_way"
      - "data/studies/check_mini_imagenet/episodic"
    outs:
      - "results/check_mini_imagenet": { persist: true, cache: false }
metrics:
  - "../../results/check_mini_imagenet/metrics.json"
