name: nbwlabel
channels:
  - conda-forge
dependencies:
  - python=3.11  # Binder's default is too old for Snorkel
  - pytorch-cpu  # the Linux build on PyPI brings gigabytes of CUDA
  - torchvision
  - pip
