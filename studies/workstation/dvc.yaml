# Written from studies/workstation.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
stages:
  features:
    cmd: "aristotelian run studies/workstation.yaml features"
    wdir: ../..
    params:
      - "studies/workstation.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
    outs:
      - "data/studies/workstation/plans": { persist: true }
      - "data/studies/workstation/features": { persist: true }
  scores:
    cmd: "aristotelian run studies/workstation.yaml scores"
    wdir: ../..
    params:
      - "studies/workstation.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
      - "data/studies/workstation/plans"
      - "data/studies/workstation/features"
    outs:
      - "data/studies/workstation/sweeps": { persist: true }
      - "data/studies/workstation/selections": { persist: true }
      - "data/studies/workstation/encoders": { persist: true }
      - "data/studies/workstation/all_way": { persist: true }
      - "data/studies/workstation/episodic": { persist: true }
      - "data/studies/workstation/methods": { persist: true }
      - "data/studies/workstation/ablations": { persist: true }
      - "data/studies/workstation/alignments": { persist: true }
  report:
    cmd: "aristotelian run studies/workstation.yaml report"
    wdir: ../..
    params:
      - "studies/workstation.yaml":
    deps:
      - "Snakefile"
      - "rules"
      - "src/aristotelian"
      - "data/splits"
      - "data/published"
      - "data/studies/workstation/sweeps"
      - "data/studies/workstation/selections"
      - "data/studies/workstation/encoders"
      - "data/studies/workstation/all_way"
      - "data/studies/workstation/episodic"
      - "data/studies/workstation/methods"
      - "data/studies/workstation/ablations"
      - "data/studies/workstation/alignments"
    outs:
      - "results/workstation": { persist: true, cache: false }
metrics:
  - "../../results/workstation/metrics.json"
plots:
  - "../../results/workstation/sweep.csv": { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
  - "../../results/workstation/figure1.png"
  - "../../results/workstation/figure2.png"
  - "../../results/workstation/figure3.png"
  - "../../results/workstation/figure4.png"
  - "../../results/workstation/figure5.png"
  - "../../results/workstation/figure6.png"
  - "../../results/workstation/figure7.png"
  - "../../results/workstation/figure9.png"
  - "../../results/workstation/figure10.png"
  - "../../results/workstation/figure13.png"
  - "../../results/workstation/figure15.png"
  - "../../results/workstation/gains.png"
  - "../../results/workstation/alignment_map.png"
