# Written from studies/names.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
# DVC cannot see an upgrade of the package or a change in your own files, so it always asks Snakemake.
stages:
  features:
    cmd: "aristotelian run studies/names.yaml features"
    wdir: ../..
    always_changed: true
    params:
      - "studies/names.yaml":
    deps:
      - "src/aristotelian"
      - "data/splits"
    outs:
      - "data/studies/names/plans": { persist: true }
      - "data/studies/names/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/names.yaml scores"
    wdir: ../..
    always_changed: true
    params:
      - "studies/names.yaml":
    deps:
      - "src/aristotelian"
      - "data/studies/names/plans"
      - "data/studies/names/features"
    outs:
      - "data/studies/names/sweeps": { persist: true }
      - "data/studies/names/selections": { persist: true }
      - "data/studies/names/encoders": { persist: true }
      - "data/studies/names/all_way": { persist: true }
      - "data/studies/names/episodic": { persist: true }
      - "data/studies/names/methods": { persist: true }
      - "data/studies/names/ablations": { persist: true }
      - "data/studies/names/alignments": { persist: true }
  report:
    cmd: "aristotelian run studies/names.yaml report"
    wdir: ../..
    always_changed: true
    params:
      - "studies/names.yaml":
    deps:
      - "src/aristotelian"
      - "data/published"
      - "data/studies/names/sweeps"
      - "data/studies/names/selections"
      - "data/studies/names/encoders"
      - "data/studies/names/all_way"
      - "data/studies/names/episodic"
      - "data/studies/names/methods"
      - "data/studies/names/ablations"
      - "data/studies/names/alignments"
    outs:
      - "results/names": { persist: true, cache: false }
metrics:
  - "../../results/names/metrics.json"
plots:
  - "../../results/names/learning_curves.png"
  - "../../results/names/gains.png"
