# The paper's own backbones, on the eight of its datasets that we have copies of. See docs/reviewer/reproducing.md.
name: reproduction
selection: test # As in the paper. It inflates the accuracies.
note: >-
  We found no copy of tieredImageNet or of the other six MedMNIST sets. The pools are capped, and the other
  backbones left out, so that two CPU cores can run the study.

all_way:
  datasets: [bloodmnist, breastmnist, dermamnist, pneumoniamnist, retinamnist]
  backbones: [dinov2-large]
  unlabelled_per_class: 128
  labelled_per_class: 128

episodic:
  datasets: [mini_imagenet, cifar_fs, fc100, fc100_mtl]
  backbones: [vit-large-augreg]
  images_per_class: 30
  every_layer: true
  tied_layers: [mini_imagenet, cifar_fs, fc100_mtl]

comparison:
  methods: [knn, nearest_mean, logistic, ours]
  validation: false

datasets:
  dermamnist: { resolution: 28 }
  pneumoniamnist: { resolution: 28 }
  retinamnist: { resolution: 28 }
