# A spot check of the sweep and the all-way protocol on real images, with layers chosen on validation.
name: check_breastmnist
precision: fp32

all_way:
  datasets: [breastmnist]
  backbones: [dinov2-small]

datasets:
  breastmnist: { resolution: 28 }
