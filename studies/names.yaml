# The episodes of `domains`, with a second backbone and the names of the classes. See docs/reviewer/comparison.md.
name: names
selection: validation
stage3_components: 64
note: >-
  HAM10000 has one image of each lesion, and our committed scores are from a copy whose photos were reduced to 200 by
  150 pixels. SigLIP 2 may have seen both datasets. The paper's method has a fixed layer and one view here.

episodic:
  datasets: [eurosat, ham10000]
  backbones: [dinov2-small]
  unlabelled: 128
  images_per_class: 60
  views: 1
  layer: norm
  n_components: 64
  n_words: 64

comparison:
  methods:
    - { method: informed, given: [copies], backbones: [siglip2] }
    - { method: informed, given: [copies, names], backbones: [siglip2] }
  baseline: informed (with siglip2)
  validation: false

backbones:
  siglip2: { base: google/siglip2-base-patch16-224, revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2 }

datasets:
  eurosat:
    class_names:
      Industrial: industrial buildings
      Residential: residential buildings
      SeaLake: sea or lake
  ham10000:
    folder: data/ham10000
    class_names:
      akiec: actinic keratosis
      bcc: basal cell carcinoma
      bkl: benign keratosis
      df: dermatofibroma
      mel: melanoma
      nv: melanocytic nevus
      vasc: vascular lesion
