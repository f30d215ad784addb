# conda env create -f envs/environment.yaml && conda activate itemix
# Conda supplies Python. The libraries come from the lock file, so results match those of `make reproduce`.
name: itemix
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r requirements.lock
      - -e ..
