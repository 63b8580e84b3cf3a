# svmbench against its peers, on the same rows, folds and grids. `make bench` runs our four rows whole and samples
# the peers' grids; run whole, those would take weeks.
name: speed
seed: 0
folds: 5
datasets:
  - ijcnn1
  - mnist38
  - a9a
  - covtype
  - {name: covtype-100k, dataset: covtype, rows: 100000}
  - w8a
methods:
  linear: &linear {method: linear, C: &C 2^0..2^10, bias: false, datasets: &all [ijcnn1, mnist38, a9a, covtype, w8a]}
  linear-liblinear: {<<: *linear, engine: official}
  linear-scikit: {class: svmbench.peers:ScikitLinear, features: linear, C: *C, datasets: *all}

  poly2: &poly2 {method: poly2, C: *C, gamma: &gamma 2^-10..2^5, datasets: &most [ijcnn1, mnist38, a9a, covtype-100k, w8a]}
  poly2-liblinear: {<<: *poly2, engine: official}
  poly2-scikit: {class: svmbench.peers:ScikitLinear, features: poly2, C: *C, gamma: *gamma, datasets: *most}

  gauss2: &gauss2 {method: gauss2, C: *C, gamma: *gamma, datasets: *all}
  gauss2-liblinear: {<<: *gauss2, engine: official}
  gauss2-scikit: {class: svmbench.peers:ScikitLinear, features: gauss2, C: *C, gamma: *gamma, datasets: *all}

  kernel: &kernel {method: kernel, C: *C, gamma: *gamma, datasets: &small [ijcnn1, mnist38, a9a, w8a]}
  kernel-libsvm: {<<: *kernel, engine: official}
  kernel-scikit: {class: svmbench.peers:ScikitKernel, C: *C, gamma: *gamma, datasets: *small}
  kernel-intel: {class: svmbench.peers:IntelKernel, C: *C, gamma: *gamma, datasets: *small}
