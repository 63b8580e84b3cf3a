# A first look, in seconds and with no download: four methods on WDBC and on generated data.
name: quick
seed: 0
datasets:
  - {name: wdbc, dataset: wdbc-sklearn, scale: minmax}
  - {name: moons, generator: moons, rows: 400, test_rows: 1000, noise: 0.2}
folds: 5
methods:
  linear: {C: 2^-2..2^6 step 2}
  poly2: {C: 2^-2..2^6 step 2, gamma: 2^-4..2^0 step 2}
  gauss2: {C: 2^-2..2^6 step 2, gamma: 2^-4..2^0 step 2}
  kernel: {C: 2^-2..2^6 step 2, gamma: 2^-4..2^0 step 2}
