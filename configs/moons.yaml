# Hua and Ding 2014 on two moons: 100 points, 40 to train, 10 repeats. The noise levels are ours.
name: moons
seed: 0
datasets:
  - {name: moons-easy, generator: moons, rows: 100, noise: 0.15}
  - {name: moons-hard, generator: moons, rows: 100, noise: 0.3}
protocol: holdout
train_fraction: 0.4
repeats: 10
folds: 5
best_of_grid: true
methods:
  tsvm: {kernel: rbf, C1: &C 10^-3..10^3, C2: *C, sigma: &sigma 2^-1..2^5}
  ptsvm: {kernel: rbf, C1: *C, C2: *C, sigma: *sigma, components: 18}
  lptsvm: {kernel: rbf, C1: *C, C2: *C, t: 0.5..2.5 step 0.5, sigma: *sigma, components: 18}
  gepsvm: {kernel: rbf, delta: 10^-6..10^2, sigma: *sigma}
  lstsvm: {kernel: rbf, C1: *C, C2: *C, sigma: *sigma}


# Hua 2014's claims. The lead is the mean of those over TSVM and PTSVM, and the generators are ours.
claims:
  - says: On the easy moons, LPTSVM leads the other two by 1.5 points on average, by the best-of-grid score.
    datasets: [moons-easy]
    measure: best_of_grid
    of: [lptsvm]
    against: [tsvm, ptsvm]
    at_least: 1.5
    average: true
  - says: On the easy moons, LPTSVM leads the other two by 1.5 points on average, when tuned by cross-validation.
    datasets: [moons-easy]
    measure: accuracy
    of: [lptsvm]
    against: [tsvm, ptsvm]
    at_least: 1.5
    average: true
  - says: On the hard moons, LPTSVM leads the other two by 3.9 points on average, by the best-of-grid score.
    datasets: [moons-hard]
    measure: best_of_grid
    of: [lptsvm]
    against: [tsvm, ptsvm]
    at_least: 3.9
    average: true
  - says: On the hard moons, LPTSVM leads the other two by 3.9 points on average, when tuned by cross-validation.
    datasets: [moons-hard]
    measure: accuracy
    of: [lptsvm]
    against: [tsvm, ptsvm]
    at_least: 3.9
    average: true
