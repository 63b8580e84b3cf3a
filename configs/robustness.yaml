# A study of a new twin SVM under noise and on few rows, with no download: a template for your own.
name: robustness
seed: 0
protocol: holdout
train_fraction: 0.7
repeats: 3
folds: 3
metric: gmean
control: trusting
sensitivity: [power, [C1, power]]

label_noise: [0, 0.15, 0.3]
datasets:
  - robustness-data/
  - {name: wdbc, dataset: wdbc-sklearn, scale: standard}
  - {name: clouds, generator: dense, rows: 1200, label_noise: null, train_rows: [50, 200, 800]}
  - name: cross
    generator: crossplanes
    rows: 150
    noise: 0.2
    label_noise: null
    feature_noise: [0, 0.3, 0.6]
    statistics: false
  - {name: picture, generator: blobs, rows: 150, label_noise: 0.3, statistics: false}

methods:
  trusting:
    class: ./robustness.py:TrustingTSVM
    label: Trusting TSVM
    C1: &C 2^-4..2^2 step 2
    C2: =C1
    power: [1, 2, 4]
  tsvm: {C1: *C, C2: =C1}
  linear: {C: *C}
