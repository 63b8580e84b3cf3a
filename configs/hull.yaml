# Tian, Liu and Liu (2007): the scaled hull against the soft margin, both with an unpenalised bias.
# Our copy lacks the paper's method and experiments, so the method is our reading, and the data and protocol are ours.
# Each method has a grid of 11 points. `blobs` is for the picture.
name: hull
seed: 0
folds: 5
repeats: 5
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
  - {name: blobs, generator: blobs, rows: 200, test_rows: 2000, scale: none, repeats: 1, statistics: false}
methods:
  scaled_hull:
    shrink: &shrink [0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99]
  soft_margin:
    method: kernel
    label: SOFT MARGIN
    kernel: linear
    C: 2^-3..2^7
  midway: {method: scaled_hull, label: SCALED HULL midway, shrink: *shrink, offset: midway}


claims:
  - says: The scaled hull comes within a point of the soft margin's accuracy (our question, not the paper's claim).
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    of: [scaled_hull]
    against: [soft_margin]
    at_least: -1
    average: true
    readings:
      The plane midway between the shrunken hulls: {of: [midway]}
      Within half a point: {at_least: -0.5}
      Within two points: {at_least: -2}
