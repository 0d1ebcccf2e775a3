# The whole workflow in a few minutes, on scikit-learn's digits. It downloads only the two backbones.
name: demo
image_size: 112
stage3_components: 32

sweep:
  backbones: [resnet18, dinov2-small]
  unlabelled: 100
  labelled_per_class: 10
  evaluated: 80
  n_components: [16, 32]
  n_words: [16, 32]

all_way:
  datasets: [digits]
  backbones: [dinov2-small]
  unlabelled_per_class: 20
  labelled_per_class: 16
  trials: 3
  evaluated: 150

episodic:
  datasets: [digits_fs]
  backbones: [dinov2-small]
  unlabelled: 100
  images_per_class: 15
  queries: 10
  episodes: 100
