# Hua and Ding 2014 on ten UCI sets: TSVM, PTSVM and LPTSVM, linear and non-linear, on the paper's grids.
name: lptsvm
seed: 0
datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
scale: minmax
protocol: nested_cv
folds: 5
best_of_grid: true
methods:
  tsvm: {C1: &C 10^-3..10^3, C2: *C}
  ptsvm: {C1: *C, C2: *C, singular: pca}
  lptsvm: {C1: *C, C2: *C, t: &t 0.5..2.5 step 0.5, singular: pca}
  # Non-linear PCA keeps at most a class's training rows − 2 directions.
  tsvm-rbf: {method: tsvm, label: TSVM rbf, kernel: rbf, C1: *C, C2: *C, sigma: &sigma 2^-1..2^5}
  ptsvm-rbf: {method: ptsvm, label: PTSVM rbf, kernel: rbf, C1: *C, C2: *C, sigma: *sigma, singular: pca}
  lptsvm-rbf: {method: lptsvm, label: LPTSVM rbf, kernel: rbf, C1: *C, C2: *C, t: *t, sigma: *sigma, singular: pca}
  # The baselines get the same penalties and the same widths, as gamma = 1 / 2σ².
  linear: {C: *C}
  kernel: {C: *C, gamma: 2^-11..2^1 step 2}


# Hua 2014's claims, each in both modes. The paper's protocol gives the best-of-grid score.
claims:
  - says: Linear LPTSVM is more accurate overall than TSVM, by the best-of-grid score.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: best_of_grid
    of: [lptsvm]
    against: [tsvm]
    above: 0
    average: true
  - says: Linear LPTSVM is more accurate overall than TSVM, by nested cross-validation.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: accuracy
    of: [lptsvm]
    against: [tsvm]
    above: 0
    average: true
  - says: Linear LPTSVM is more accurate overall than PTSVM, by the best-of-grid score.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: best_of_grid
    of: [lptsvm]
    against: [ptsvm]
    above: 0
    average: true
  - says: Linear LPTSVM is more accurate overall than PTSVM, by nested cross-validation.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: accuracy
    of: [lptsvm]
    against: [ptsvm]
    above: 0
    average: true
  - says: Linear LPTSVM's training time is of the same order as that of the other two.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: train_seconds
    of: [lptsvm]
    against: [tsvm, ptsvm]
    above: 0.1
    below: 10
  - says: Linear LPTSVM's training time is a little shorter than theirs (here on our solver, not the paper's).
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: train_seconds
    of: [lptsvm]
    against: [tsvm, ptsvm]
    below: 1
    average: true
  - says: Non-linear LPTSVM is more accurate overall than TSVM, by the best-of-grid score.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: best_of_grid
    of: [lptsvm-rbf]
    against: [tsvm-rbf]
    above: 0
    average: true
  - says: Non-linear LPTSVM is more accurate overall than TSVM, by nested cross-validation.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: accuracy
    of: [lptsvm-rbf]
    against: [tsvm-rbf]
    above: 0
    average: true
  - says: Non-linear LPTSVM is more accurate overall than PTSVM, by the best-of-grid score.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: best_of_grid
    of: [lptsvm-rbf]
    against: [ptsvm-rbf]
    above: 0
    average: true
  - says: Non-linear LPTSVM is more accurate overall than PTSVM, by nested cross-validation.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: accuracy
    of: [lptsvm-rbf]
    against: [ptsvm-rbf]
    above: 0
    average: true
  - says: Non-linear LPTSVM's training time is of the same order as that of the other two.
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
    measure: train_seconds
    of: [lptsvm-rbf]
    against: [tsvm-rbf, ptsvm-rbf]
    above: 0.1
    below: 10
  - says: Non-linear LPTSVM's training time is a little shorter than theirs (here on our solver, not the paper's).
    datasets: [ionosphere, monk3, heart, glass7, pima, bupa, hepatitis, vertebral, parkinsons, wdbc]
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
