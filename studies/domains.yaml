# Satellite and medical images, which are unlike the backbone's training data. See docs/reviewer/comparison.md.
name: domains
selection: validation
stage3_components: 64
note: >-
  HAM10000 has one image of each lesion, and our committed scores are from a copy whose photos were reduced to 200 by
  150 pixels. The pools are capped and the sweep is small, so that a CPU can run the study.

sweep:
  unlabelled: 128
  labelled_per_class: 16
  evaluated: 200
  n_components: [32, 64]
  n_words: [32, 64]

all_way:
  datasets: [bloodmnist, breastmnist, pneumoniamnist, retinamnist]
  backbones: [dinov2-small]
  unlabelled_per_class: 64
  labelled_per_class: 25
  evaluated: 700

episodic:
  datasets: [eurosat, ham10000]
  backbones: [dinov2-small]
  unlabelled: 128
  images_per_class: 60
  views: 4

comparison:
  methods: [{ method: informed, given: [copies] }, blend, blend_turns, logistic, nearest_mean, knn]
  validation: false

datasets:
  ham10000: { folder: data/ham10000 }
  pneumoniamnist: { resolution: 28 }
  retinamnist: { resolution: 28 }
