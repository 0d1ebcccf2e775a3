# The paper's protocols on six of its datasets and two small backbones, for a machine with no GPU.
name: laptop
selection: test # As in the paper. It inflates the accuracies.
precision: fp32

sweep:
  backbones: [resnet18, dinov2-small]

all_way:
  datasets: [breastmnist, pneumoniamnist, retinamnist]
  backbones: [dinov2-small]

episodic:
  datasets: [mini_imagenet, cifar_fs, fc100]
  backbones: [dinov2-small]
  images_per_class: 40

comparison:
  methods: [knn, nearest_mean, logistic, ours, blend]
  validation_images_per_class: 20

datasets:
  breastmnist: { resolution: 28 }
  pneumoniamnist: { resolution: 28 }
  retinamnist: { resolution: 28 }
