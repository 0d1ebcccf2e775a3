# In a clone: `conda env create -f environment.yml`, or the same with mamba or micromamba.
name: aristotelian
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - git
  - make
  - matplotlib-base>=3.9
  - numpy>=2
  - packaging<26 # Snakemake's own limit.
  - pandas>=2.2
  - pillow>=11
  - pyarrow>=17
  - scikit-learn>=1.6
  - scipy>=1.13
  - pip:
      # The pair that the committed figures were measured with.
      - torch==2.14.1
      - torchvision==0.29.1
      - --editable .[dvc,slurm,onnx,openvino]
