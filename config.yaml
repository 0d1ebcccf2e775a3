# The paper's study. It needs a GPU, but Table 3 with `--config quick=true` and studies/laptop.yaml do not.
# docs/reference/config.md lists every key.
name: paper
results: results
selection: test # As in the paper. It inflates the accuracies.
seed: 42
image_size: 224
stage3_components: 512

# The paper's Table 1. The sweep covers the datasets of both protocols.
sweep:
  backbones:
    - vgg11
    - vgg16
    - vgg19
    - resnet18
    - resnet50
    - resnet152
    - vit-base
    - vit-large-augreg
    - dinov2-small
    - dinov2-base
    - dinov2-large
  unlabelled: 1000
  labelled_per_class: 64
  evaluated: 200
  n_components: [64, 128, 256, 512]
  n_words: [64, 128, 256, 512]
  n_neighbors: 3
  metric: mahalanobis

# The two columns of the paper's Table 2.
all_way:
  datasets:
    - pathmnist
    - dermamnist
    - octmnist
    - pneumoniamnist
    - retinamnist
    - breastmnist
    - bloodmnist
    - tissuemnist
    - organamnist
    - organcmnist
    - organsmnist
  backbones: [dinov2-large]
  unlabelled_per_class: 5000
  labelled_per_class: 512
  trials: 5
  n_neighbors: 15
  metrics: [mahalanobis, euclidean, cosine]

episodic:
  datasets: [mini_imagenet, tiered_imagenet, cifar_fs, fc100, fc100_mtl]
  backbones: [vit-large-augreg]
  unlabelled: 500
  ways: 5
  shots: [1, 5]
  queries: 15
  episodes: 600
  views: 8
  n_neighbors: 15
  metrics: [mahalanobis, euclidean, cosine]
  # Not in the paper. It takes no further forward pass.
  tied_layers: [mini_imagenet, tiered_imagenet, cifar_fs, fc100, fc100_mtl]

tables:
  table3: [mini_imagenet, tiered_imagenet]
  table4: [cifar_fs, fc100, fc100_mtl]
