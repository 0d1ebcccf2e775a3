# Written from studies/families.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
stages:
  features:
    cmd: "aristotelian run studies/families.yaml features"
    wdir: ../..
    params:
      - "studies/families.yaml":
    deps:
      - "src/aristotelian"
      - "data/splits"
    outs:
      - "data/studies/families/plans": { persist: true }
      - "data/studies/families/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/families.yaml scores"
    wdir: ../..
    params:
      - "studies/families.yaml":
    deps:
      - "src/aristotelian"
      - "data/studies/families/plans"
      - "data/studies/families/features"
    outs:
      - "data/studies/families/sweeps": { persist: true }
      - "data/studies/families/selections": { persist: true }
      - "data/studies/families/encoders": { persist: true }
      - "data/studies/families/all_way": { persist: true }
      - "data/studies/families/episodic": { persist: true }
  report:
    cmd: "aristotelian run studies/families.yaml report"
    wdir: ../..
    params:
      - "studies/families.yaml":
    deps:
      - "src/aristotelian"
      - "data/published"
      - "data/studies/families/sweeps"
      - "data/studies/families/selections"
      - "data/studies/families/encoders"
      - "data/studies/families/all_way"
      - "data/studies/families/episodic"
    outs:
      - "results/families": { persist: true, cache: false }
plots:
  - "../../results/families/sweep.csv": { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
  - "../../results/families/figure1.png"
  - "../../results/families/figure2.png"
  - "../../results/families/figure3.png"
  - "../../results/families/figure5.png"
  - "../../results/families/figure6.png"
  - "../../results/families/figure8.png"
  - "../../results/families/figure9.png"
  - "../../results/families/figure10.png"
  - "../../results/families/figure11.png"
  - "../../results/families/figure12.png"
  - "../../results/families/figure13.png"
  - "../../results/families/figure14.png"
  - "../../results/families/figure15.png"
