# The small run that `make regress` holds against its committed baseline.
name: regress
seed: 0
datasets:
  - {name: wdbc, dataset: wdbc-sklearn, scale: minmax, protocol: cv}
  - {name: clusters, generator: dense, rows: 600, test_rows: 2000, features: 8}
  - {name: three-classes, generator: dense, rows: 450, test_rows: 2000, features: 6, classes: 3}
folds: 3
methods:
  linear: {C: [1, 16]}
  poly2: {C: [1, 16], gamma: 2^-4}
  gauss2: {C: [1, 16], gamma: [2^-6, 2^-4], engine: both}
  gauss3: {C: 16, gamma: 2^-4}
  kernel: {C: [1, 16], gamma: [2^-6, 2^-4], engine: both}
