# Tian, Liu and Liu (2007): the scaled hull against the soft margin, both with an unpenalised bias.
# The data sets and the protocol are our choice. Each method has a grid of 11 points. `blobs` is for the picture.
name: hull
seed: 0
folds: 5
repeats: 3
scale: minmax
datasets:
  - ionosphere
  - monk3
  - heart
  - glass7
  - pima
  - bupa
  - hepatitis
  - vertebral
  - parkinsons
  - wdbc
  - {name: blobs, generator: blobs, rows: 200, test_rows: 2000, scale: none, repeats: 1}
methods:
  scaled_hull:
    shrink: [0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99]
  soft_margin:
    method: kernel
    label: SOFT MARGIN
    kernel: linear
    C: 2^-3..2^7
