# Written from config.yaml by `make pipelines`. See docs/researcher/scaling.md.
# Outs persist, because Snakemake keeps what is still right.
stages:
  features:
    cmd: "aristotelian run config.yaml features"
    params:
      - "config.yaml":
    deps:
      - "src/aristotelian"
      - "data/splits"
    outs:
      - "data/studies/paper/plans": { persist: true }
      - "data/studies/paper/features": { persist: true }
  scores:
    cmd: "aristotelian run config.yaml scores"
    params:
      - "config.yaml":
    deps:
      - "src/aristotelian"
      - "data/studies/paper/plans"
      - "data/studies/paper/features"
    outs:
      - "data/studies/paper/sweeps": { persist: true }
      - "data/studies/paper/selections": { persist: true }
      - "data/studies/paper/encoders": { persist: true }
      - "data/studies/paper/all_way": { persist: true }
      - "data/studies/paper/episodic": { persist: true }
  report:
    cmd: "aristotelian run config.yaml report"
    params:
      - "config.yaml":
    deps:
      - "src/aristotelian"
      - "data/published"
      - "data/studies/paper/sweeps"
      - "data/studies/paper/selections"
      - "data/studies/paper/encoders"
      - "data/studies/paper/all_way"
      - "data/studies/paper/episodic"
      - "scores/reproduction/mini_imagenet/vit-large-augreg/episodic.parquet"
      - "scores/reproduction/cifar_fs/vit-large-augreg/episodic.parquet"
      - "scores/reproduction/fc100/vit-large-augreg/episodic.parquet"
      - "scores/reproduction/fc100_mtl/vit-large-augreg/episodic.parquet"
    outs:
      - "results/sweep.csv": { persist: true, cache: false }
      - "results/all_way.csv": { persist: true, cache: false }
      - "results/episodic.csv": { persist: true, cache: false }
      - "results/table1.csv": { persist: true, cache: false }
      - "results/table1.md": { persist: true, cache: false }
      - "results/table1.tex": { persist: true, cache: false }
      - "results/table2.csv": { persist: true, cache: false }
      - "results/table2.md": { persist: true, cache: false }
      - "results/table2.tex": { persist: true, cache: false }
      - "results/table3.csv": { persist: true, cache: false }
      - "results/table3.md": { persist: true, cache: false }
      - "results/table3.tex": { persist: true, cache: false }
      - "results/table4.csv": { persist: true, cache: false }
      - "results/table4.md": { persist: true, cache: false }
      - "results/table4.tex": { persist: true, cache: false }
      - "results/figure1.png": { persist: true, cache: false }
      - "results/figure1.pdf": { persist: true, cache: false }
      - "results/figure2.png": { persist: true, cache: false }
      - "results/figure2.pdf": { persist: true, cache: false }
      - "results/figure3.png": { persist: true, cache: false }
      - "results/figure3.pdf": { persist: true, cache: false }
      - "results/figure4.png": { persist: true, cache: false }
      - "results/figure4.pdf": { persist: true, cache: false }
      - "results/figure5.png": { persist: true, cache: false }
      - "results/figure5.pdf": { persist: true, cache: false }
      - "results/figure6.png": { persist: true, cache: false }
      - "results/figure6.pdf": { persist: true, cache: false }
      - "results/figure7.png": { persist: true, cache: false }
      - "results/figure7.pdf": { persist: true, cache: false }
      - "results/figure8.png": { persist: true, cache: false }
      - "results/figure8.pdf": { persist: true, cache: false }
      - "results/figure9.png": { persist: true, cache: false }
      - "results/figure9.pdf": { persist: true, cache: false }
      - "results/figure10.png": { persist: true, cache: false }
      - "results/figure10.pdf": { persist: true, cache: false }
      - "results/figure11.png": { persist: true, cache: false }
      - "results/figure11.pdf": { persist: true, cache: false }
      - "results/figure12.png": { persist: true, cache: false }
      - "results/figure12.pdf": { persist: true, cache: false }
      - "results/figure13.png": { persist: true, cache: false }
      - "results/figure13.pdf": { persist: true, cache: false }
      - "results/figure14.png": { persist: true, cache: false }
      - "results/figure14.pdf": { persist: true, cache: false }
      - "results/figure15.png": { persist: true, cache: false }
      - "results/figure15.pdf": { persist: true, cache: false }
      - "results/against_paper_plot.png": { persist: true, cache: false }
      - "results/against_paper_plot.pdf": { persist: true, cache: false }
      - "results/against_paper.csv": { persist: true, cache: false }
      - "results/against_paper.md": { persist: true, cache: false }
      - "results/against_paper.tex": { persist: true, cache: false }
      - "results/nearest_layers.csv": { persist: true, cache: false }
      - "results/nearest_layers.md": { persist: true, cache: false }
      - "results/nearest_layers.tex": { persist: true, cache: false }
      - "results/tied_layers.csv": { persist: true, cache: false }
      - "results/claims.csv": { persist: true, cache: false }
      - "results/metrics.json": { persist: true, cache: false }
      - "results/provenance.json": { persist: true, cache: false }
      - "results/report.html": { persist: true, cache: false }
metrics:
  - "results/metrics.json"
plots:
  - "results/sweep.csv": { template: scatter, x: depth, y: accuracy, title: Every setting of the sweep }
  - "results/figure1.png"
  - "results/figure2.png"
  - "results/figure3.png"
  - "results/figure4.png"
  - "results/figure5.png"
  - "results/figure6.png"
  - "results/figure7.png"
  - "results/figure8.png"
  - "results/figure9.png"
  - "results/figure10.png"
  - "results/figure11.png"
  - "results/figure12.png"
  - "results/figure13.png"
  - "results/figure14.png"
  - "results/figure15.png"
  - "results/against_paper_plot.png"
