# A spot check of the episodic protocol on real images: one backbone, one layer, no sweep.
name: check_mini_imagenet
precision: fp32

episodic:
  datasets: [mini_imagenet]
  backbones: [vit-base]
  layer: block12
  n_components: 512
  n_words: 256
  images_per_class: 40
