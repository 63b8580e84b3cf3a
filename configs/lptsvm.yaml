# Hua and Ding 2014 on ten UCI sets: TSVM, PTSVM and LPTSVM, linear and non-linear, on the paper's grids.
name: lptsvm
seed: 0
scale: minmax
protocol: nested_cv
folds: 5
repeats: 3
best_of_grid: true
sensitivity: [sigma]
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
  # The same rows and folds under the paper's protocol alone, for the other readings, at a fifth of the cost.
  - &again {name: ionosphere-cv, dataset: ionosphere, protocol: cv, statistics: false}
  - {<<: *again, name: monk3-cv, dataset: monk3}
  - {<<: *again, name: heart-cv, dataset: heart}
  - {<<: *again, name: glass7-cv, dataset: glass7}
  - {<<: *again, name: pima-cv, dataset: pima}
  - {<<: *again, name: bupa-cv, dataset: bupa}
  - {<<: *again, name: hepatitis-cv, dataset: hepatitis}
  - {<<: *again, name: vertebral-cv, dataset: vertebral}
  - {<<: *again, name: parkinsons-cv, dataset: parkinsons}
  - {<<: *again, name: wdbc-cv, dataset: wdbc}
methods:
  tsvm: &tsvm
    method: tsvm
    datasets: &uci [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    C1: &C 10^-3..10^3
    C2: *C
    singular: pca
  ptsvm: &ptsvm {<<: *tsvm, method: ptsvm}
  lptsvm: &lptsvm {method: lptsvm, C1: *C, C2: *C, t: 0.5..2.5 step 0.5, singular: pca}
  # Non-linear PCA keeps at most a class's training rows − 2 directions.
  tsvm-rbf: {<<: [&rbf {kernel: rbf, sigma: 2^-1..2^5}, *tsvm], label: TSVM rbf}
  ptsvm-rbf: {<<: [*rbf, *ptsvm], label: PTSVM rbf}
  lptsvm-rbf: {<<: [*rbf, *lptsvm], label: LPTSVM rbf}
  # The baselines get the same penalties and the same widths, as gamma = 1 / 2σ².
  linear: {datasets: *uci, C: *C}
  kernel: {datasets: *uci, C: *C, gamma: 2^-11..2^1 step 2}

  # The other readings of the paper.
  tsvm-perpendicular: &perpendicular
    <<: *tsvm
    label: TSVM perpendicular
    distance: perpendicular
    datasets: &cv [ionosphere-cv, monk3-cv, heart-cv, glass7-cv, pima-cv,
      bupa-cv, hepatitis-cv, vertebral-cv, parkinsons-cv, wdbc-cv]
  tsvm-ridge: {<<: [&ridge {singular: ridge, datasets: *cv}, *tsvm], label: TSVM ridge}
  ptsvm-ridge: {<<: [*ridge, *ptsvm], label: PTSVM ridge}
  lptsvm-ridge: {<<: [*ridge, *lptsvm], label: LPTSVM ridge}
  tsvm-rbf-perpendicular: {<<: [*rbf, *perpendicular], label: TSVM rbf perpendicular}
  tsvm-rbf-ridge: {<<: [*rbf, *ridge, *tsvm], label: TSVM rbf ridge}
  ptsvm-rbf-ridge: {<<: [*rbf, *ridge, *ptsvm], label: PTSVM rbf ridge}
  lptsvm-rbf-ridge: {<<: [*rbf, *ridge, *lptsvm], label: LPTSVM rbf ridge}


# Hua 2014's claims, each in both modes. The paper's protocol gives the best-of-grid score.
claims:
  - says: Linear LPTSVM is more accurate overall than TSVM.
    datasets: *uci
    measure: best_of_grid
    of: [lptsvm]
    against: [tsvm]
    above: 0
    average: true
    readings:
      Nested cross-validation: {measure: accuracy}
      TSVM's distance divided by ‖w‖: {datasets: *cv, against: [tsvm-perpendicular]}
      TSVM without PCA: {datasets: *cv, against: [tsvm-ridge]}
      A ridge in place of PCA: {datasets: *cv, of: [lptsvm-ridge], against: [tsvm-ridge]}
  - says: Linear LPTSVM is more accurate overall than PTSVM.
    datasets: *uci
    measure: best_of_grid
    of: [lptsvm]
    against: [ptsvm]
    above: 0
    average: true
    readings:
      Nested cross-validation: {measure: accuracy}
      A ridge in place of PCA: {datasets: *cv, of: [lptsvm-ridge], against: [ptsvm-ridge]}
  - says: Linear LPTSVM's training time is of the same order as that of the other two.
    datasets: *uci
    measure: train_seconds
    of: [lptsvm]
    against: [tsvm, ptsvm]
    above: 0.1
    below: 10
    readings:
      Within three times: {above: 1/3, below: 3}
  - says: Linear LPTSVM's training time is a little shorter than theirs (here on our solver, not the paper's).
    datasets: *uci
    measure: train_seconds
    of: [lptsvm]
    against: [tsvm, ptsvm]
    below: 1
    average: true
  - says: Non-linear LPTSVM is more accurate overall than TSVM.
    datasets: *uci
    measure: best_of_grid
    of: [lptsvm-rbf]
    against: [tsvm-rbf]
    above: 0
    average: true
    readings:
      Nested cross-validation: {measure: accuracy}
      TSVM's distance divided by ‖w‖: {datasets: *cv, against: [tsvm-rbf-perpendicular]}
      TSVM without PCA: {datasets: *cv, against: [tsvm-rbf-ridge]}
      A ridge in place of PCA: {datasets: *cv, of: [lptsvm-rbf-ridge], against: [tsvm-rbf-ridge]}
  - says: Non-linear LPTSVM is more accurate overall than PTSVM.
    datasets: *uci
    measure: best_of_grid
    of: [lptsvm-rbf]
    against: [ptsvm-rbf]
    above: 0
    average: true
    readings:
      Nested cross-validation: {measure: accuracy}
      A ridge in place of PCA: {datasets: *cv, of: [lptsvm-rbf-ridge], against: [ptsvm-rbf-ridge]}
  - says: Non-linear LPTSVM's training time is of the same order as that of the other two.
    datasets: *uci
    measure: train_seconds
    of: [lptsvm-rbf]
    against: [tsvm-rbf, ptsvm-rbf]
    above: 0.1
    below: 10
    readings:
      Within three times: {above: 1/3, below: 3}
  - says: Non-linear LPTSVM's training time is a little shorter than theirs (here on our solver, not the paper's).
    datasets: *uci
    measure: train_seconds
    of: [lptsvm-rbf]
    against: [tsvm-rbf, ptsvm-rbf]
    below: 1
    average: true

# Hua 2014's own tables are not available.
published:
  - source: LIBTwinSVM
    method: tsvm
    note: that library's published figures for linear TSVM, under its own protocol.
    accuracy: {ionosphere: 90.02, bupa: 69.86, parkinsons: 86.67}
