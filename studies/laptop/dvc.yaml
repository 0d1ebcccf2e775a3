# Written from studies/laptop.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
stages:
  features:
    cmd: "aristotelian run studies/laptop.yaml features"
    wdir: ../..
    params:
      - "studies/laptop.yaml":
    deps:
      - "src/aristotelian"
      - "data/splits"
    outs:
      - "data/studies/laptop/plans": { persist: true }
      - "data/studies/laptop/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/laptop.yaml scores"
    wdir: ../..
    params:
      - "studies/laptop.yaml":
    deps:
      - "src/aristotelian"
      - "data/studies/laptop/plans"
      - "data/studies/laptop/features"
    outs:
      - "data/studies/laptop/sweeps": { persist: true }
      - "data/studies/laptop/selections": { persist: true }
      - "data/studies/laptop/encoders": { persist: true }
      - "data/studies/laptop/all_way": { persist: true }
      - "data/studies/laptop/episodic": { persist: true }
      - "data/studies/laptop/methods": { persist: true }
      - "data/studies/laptop/ablations": { persist: true }
      - "data/studies/laptop/alignments": { persist: true }
  report:
    cmd: "aristotelian run studies/laptop.yaml report"
    wdir: ../..
    params:
      - "studies/laptop.yaml":
    deps:
      - "src/aristotelian"
      - "data/published"
      - "data/studies/laptop/sweeps"
      - "data/studies/laptop/selections"
      - "data/studies/laptop/encoders"
      - "data/studies/laptop/all_way"
      - "data/studies/laptop/episodic"
      - "data/studies/laptop/methods"
      - "data/studies/laptop/ablations"
      - "data/studies/laptop/alignments"
    outs:
      - "results/laptop": { persist: true, cache: false }
metrics:
  - "../../results/laptop/metrics.json"
plots:
  - "../../results/laptop/sweep.csv": { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
  - "../../results/laptop/figure1.png"
  - "../../results/laptop/figure2.png"
  - "../../results/laptop/figure3.png"
  - "../../results/laptop/figure4.png"
  - "../../results/laptop/figure5.png"
  - "../../results/laptop/figure6.png"
  - "../../results/laptop/figure7.png"
  - "../../results/laptop/figure9.png"
  - "../../results/laptop/figure11.png"
  - "../../results/laptop/figure13.png"
  - "../../results/laptop/figure15.png"
  - "../../results/laptop/learning_curves.png"
  - "../../results/laptop/gains.png"
  - "../../results/laptop/alignment_map.png"
