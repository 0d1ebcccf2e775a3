# Written from studies/domains.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
# DVC cannot see an upgrade of the package or a change in your own files, so it always asks Snakemake.
stages:
  features:
    cmd: "aristotelian run studies/domains.yaml features"
    wdir: ../..
    always_changed: true
    params:
      - "studies/domains.yaml":
    deps:
      - "src/aristotelian"
      - "data/splits"
    outs:
      - "data/studies/domains/plans": { persist: true }
      - "data/studies/domains/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/domains.yaml scores"
    wdir: ../..
    always_changed: true
    params:
      - "studies/domains.yaml":
    deps:
      - "src/aristotelian"
      - "data/studies/domains/plans"
      - "data/studies/domains/features"
    outs:
      - "data/studies/domains/sweeps": { persist: true }
      - "data/studies/domains/selections": { persist: true }
      - "data/studies/domains/encoders": { persist: true }
      - "data/studies/domains/all_way": { persist: true }
      - "data/studies/domains/episodic": { persist: true }
      - "data/studies/domains/methods": { persist: true }
      - "data/studies/domains/ablations": { persist: true }
      - "data/studies/domains/alignments": { persist: true }
  report:
    cmd: "aristotelian run studies/domains.yaml report"
    wdir: ../..
    always_changed: true
    params:
      - "studies/domains.yaml":
    deps:
      - "src/aristotelian"
      - "data/published"
      - "data/studies/domains/sweeps"
      - "data/studies/domains/selections"
      - "data/studies/domains/encoders"
      - "data/studies/domains/all_way"
      - "data/studies/domains/episodic"
      - "data/studies/domains/methods"
      - "data/studies/domains/ablations"
      - "data/studies/domains/alignments"
    outs:
      - "results/domains": { persist: true, cache: false }
metrics:
  - "../../results/domains/metrics.json"
plots:
  - "../../results/domains/sweep.csv": { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
  - "../../results/domains/figure1.png"
  - "../../results/domains/figure2.png"
  - "../../results/domains/figure3.png"
  - "../../results/domains/figure4.png"
  - "../../results/domains/figure5.png"
  - "../../results/domains/figure6.png"
  - "../../results/domains/figure7.png"
  - "../../results/domains/figure11.png"
  - "../../results/domains/figure15.png"
  - "../../results/domains/learning_curves.png"
  - "../../results/domains/gains.png"
  - "../../results/domains/alignment_map.png"
