# A small sweep of all four families of backbones, on one few-shot and one medical dataset, for Figures 8 to 15.
name: families
note: This study shows how accuracy runs with depth in each family. Its sweep is far smaller than the paper's.

sweep:
  datasets: [cifar_fs, bloodmnist]
  backbones: [vgg16, resnet18, resnet50, vit-base, dinov2-small, dinov2-base]
  unlabelled: 130
  labelled_per_class: 12
  evaluated: 120
  n_components: [64, 128]
  n_words: [64, 128]
