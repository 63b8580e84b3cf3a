# Regression, in seconds and with no download: four methods on the diabetes data and on two generated sets.
# C and epsilon are for the standardised target. Errors are in the target's own units.
name: regression
seed: 0
metric: rmse
datasets:
  - {name: diabetes, dataset: diabetes-sklearn}
  - {name: friedman1, generator: friedman1, rows: 500, test_rows: 2000, scale: standard}
  - {name: sinc, generator: sinc, rows: 200, test_rows: 1000, scale: standard}
folds: 5
methods:
  linear: {C: 2^-6..2^0 step 2, epsilon: [0.1, 0.5], engine: both}
  poly2: {C: 2^-4..2^2 step 2, gamma: 2^-6..2^-2 step 2, epsilon: [0.1, 0.5]}
  gauss2: {C: 2^-2..2^4 step 2, gamma: 2^-6..2^0 step 2, epsilon: [0.1, 0.5]}
  kernel: {C: 2^-2..2^6 step 2, gamma: 2^-6..2^2 step 2, epsilon: [0.1, 0.5], engine: both}
