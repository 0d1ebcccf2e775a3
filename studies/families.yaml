# A small sweep of all four families of backbones, on one few-shot and one medical dataset, for Figures 8 to 15.
name: families
note: This study shows how accuracy runs with depth in each family. Its sweep is far smaller than the paper's.

sweep:
  datasets: [cifar_fs, bloodmnist]
  backbones: [dinov2-base, vit-base, dinov2-small, resnet50, resnet18, vgg16] # Figures 2 to 6 follow the first two.
  unlabelled: 130
  labelled_per_class: 12
  evaluated: 120
  n_components: [64, 128]
  n_words: [64, 128]
