# Written from studies/demo.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
stages:
  features:
    cmd: "aristotelian run studies/demo.yaml features"
    wdir: ../..
    params:
      - "studies/demo.yaml":
    deps:
      - "src/aristotelian"
      - "data/splits"
    outs:
      - "data/studies/demo/plans": { persist: true }
      - "data/studies/demo/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/demo.yaml scores"
    wdir: ../..
    params:
      - "studies/demo.yaml":
    deps:
      - "src/aristotelian"
      - "data/studies/demo/plans"
      - "data/studies/demo/features"
    outs:
      - "data/studies/demo/sweeps": { persist: true }
      - "data/studies/demo/selections": { persist: true }
      - "data/studies/demo/encoders": { persist: true }
      - "data/studies/demo/all_way": { persist: true }
      - "data/studies/demo/episodic": { persist: true }
  report:
    cmd: "aristotelian run studies/demo.yaml report"
    wdir: ../..
    params:
      - "studies/demo.yaml":
    deps:
      - "src/aristotelian"
      - "data/published"
      - "data/studies/demo/sweeps"
      - "data/studies/demo/selections"
      - "data/studies/demo/encoders"
      - "data/studies/demo/all_way"
      - "data/studies/demo/episodic"
    outs:
      - "results/demo": { persist: true }
metrics:
  - "../../results/demo/metrics.json"
plots:
  - "../../results/demo/sweep.csv": { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
  - "../../results/demo/figure1.png"
  - "../../results/demo/figure2.png"
  - "../../results/demo/figure3.png"
  - "../../results/demo/figure4.png"
  - "../../results/demo/figure5.png"
  - "../../results/demo/figure6.png"
  - "../../results/demo/figure7.png"
  - "../../results/demo/figure9.png"
  - "../../results/demo/figure11.png"
  - "../../results/demo/figure13.png"
  - "../../results/demo/figure15.png"
