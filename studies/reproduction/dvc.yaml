# Written from studies/reproduction.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
stages:
  features:
    cmd: "aristotelian run studies/reproduction.yaml features"
    wdir: ../..
    params:
      - "studies/reproduction.yaml":
    deps:
      - "src/aristotelian"
      - "data/splits"
    outs:
      - "data/studies/reproduction/plans": { persist: true }
      - "data/studies/reproduction/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/reproduction.yaml scores"
    wdir: ../..
    params:
      - "studies/reproduction.yaml":
    deps:
      - "src/aristotelian"
      - "data/studies/reproduction/plans"
      - "data/studies/reproduction/features"
    outs:
      - "data/studies/reproduction/sweeps": { persist: true }
      - "data/studies/reproduction/selections": { persist: true }
      - "data/studies/reproduction/encoders": { persist: true }
      - "data/studies/reproduction/all_way": { persist: true }
      - "data/studies/reproduction/episodic": { persist: true }
      - "data/studies/reproduction/methods": { persist: true }
      - "data/studies/reproduction/ablations": { persist: true }
      - "data/studies/reproduction/alignments": { persist: true }
  report:
    cmd: "aristotelian run studies/reproduction.yaml report"
    wdir: ../..
    params:
      - "studies/reproduction.yaml":
    deps:
      - "src/aristotelian"
      - "data/published"
      - "data/studies/reproduction/sweeps"
      - "data/studies/reproduction/selections"
      - "data/studies/reproduction/encoders"
      - "data/studies/reproduction/all_way"
      - "data/studies/reproduction/episodic"
      - "data/studies/reproduction/methods"
      - "data/studies/reproduction/ablations"
      - "data/studies/reproduction/alignments"
    outs:
      - "results/reproduction": { persist: true, cache: false }
metrics:
  - "../../results/reproduction/metrics.json"
plots:
  - "../../results/reproduction/sweep.csv": { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
  - "../../results/reproduction/figure1.png"
  - "../../results/reproduction/figure2.png"
  - "../../results/reproduction/figure3.png"
  - "../../results/reproduction/figure4.png"
  - "../../results/reproduction/figure5.png"
  - "../../results/reproduction/figure6.png"
  - "../../results/reproduction/figure7.png"
  - "../../results/reproduction/figure10.png"
  - "../../results/reproduction/figure15.png"
  - "../../results/reproduction/against_paper_plot.png"
  - "../../results/reproduction/layer_episodes_plot.png"
  - "../../results/reproduction/learning_curves.png"
  - "../../results/reproduction/gains.png"
  - "../../results/reproduction/alignment_map.png"
