# Written from studies/check_breastmnist.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
stages:
  features:
    cmd: "aristotelian run studies/check_breastmnist.yaml features"
    wdir: ../..
    params:
      - "studies/check_breastmnist.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
    outs:
      - "data/studies/check_breastmnist/plans": { persist: true }
      - "data/studies/check_breastmnist/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/check_breastmnist.yaml scores"
    wdir: ../..
    params:
      - "studies/check_breastmnist.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
      - "data/studies/check_breastmnist/plans"
      - "data/studies/check_breastmnist/features"
    outs:
      - "data/studies/check_breastmnist/sweeps": { persist: true }
      - "data/studies/check_breastmnist/selections": { persist: true }
      - "data/studies/check_breastmnist/encoders": { persist: true }
      - "data/studies/check_breastmnist/all_way": { persist: true }
      - "data/studies/check_breastmnist/episodic": { persist: true }
  report:
    cmd: "aristotelian run studies/check_breastmnist.yaml report"
    wdir: ../..
    params:
      - "studies/check_breastmnist.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
      - "data/studies/check_breastmnist/sweeps"
      - "data/studies/check_breastmnist/selections"
      - "data/studies/check_breastmnist/encoders"
      - "data/studies/check_breastmnist/all_way"
      - "data/studies/check_breastmnist/episodic"
    outs:
      - "results/check_breastmnist": { persist: true, cache: false }
metrics:
  - "../../results/check_breastmnist/metrics.json"
plots:
  - "../../results/check_breastmnist/sweep.csv": { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
  - "../../results/check_breastmnist/figure1.png"
  - "../../results/check_breastmnist/figure2.png"
  - "../../results/check_breastmnist/figure3.png"
  - "../../results/check_breastmnist/figure4.png"
  - "../../results/check_breastmnist/figure5.png"
  - "../../results/check_breastmnist/figure6.png"
  - "../../results/check_breastmnist/figure7.png"
  - "../../results/check_breastmnist/figure15.png"
