# The paper's own backbones, on the eight of its datasets that we have copies of. See docs/reproducing.md.
name: reproduction
selection: test # As in the paper. It flatters the results.

all_way:
  datasets: [bloodmnist, breastmnist, dermamnist, pneumoniamnist, retinamnist]
  backbones: [dinov2-large]
  unlabelled_per_class: 128
  labelled_per_class: 128

episodic:
  datasets: [mini_imagenet, cifar_fs, fc100]
  backbones: [vit-large-augreg]
  images_per_class: 30

datasets:
  dermamnist: { resolution: 28 }
  pneumoniamnist: { resolution: 28 }
  retinamnist: { resolution: 28 }
