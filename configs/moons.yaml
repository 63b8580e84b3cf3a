# Hua and Ding 2014 on two moons: 100 points, 40 to train, 10 splits. The generators are ours.
# The paper's harder set has a more irregular shape. More noise is another reading of it. Each set is drawn five times.
name: moons
seed: 0
datasets:
  - &easy {name: easy-0, generator: moons, rows: 100, noise: 0.15, seed: 0}
  - {<<: *easy, name: easy-1, seed: 1}
  - {<<: *easy, name: easy-2, seed: 2}
  - {<<: *easy, name: easy-3, seed: 3}
  - {<<: *easy, name: easy-4, seed: 4}
  - &irregular {name: irregular-0, generator: irregular_moons, rows: 100, noise: 0.15, seed: 0}
  - {<<: *irregular, name: irregular-1, seed: 1}
  - {<<: *irregular, name: irregular-2, seed: 2}
  - {<<: *irregular, name: irregular-3, seed: 3}
  - {<<: *irregular, name: irregular-4, seed: 4}
  - &noisy {name: noisy-0, generator: moons, rows: 100, noise: 0.3, seed: 0}
  - {<<: *noisy, name: noisy-1, seed: 1}
  - {<<: *noisy, name: noisy-2, seed: 2}
  - {<<: *noisy, name: noisy-3, seed: 3}
  - {<<: *noisy, name: noisy-4, seed: 4}
protocol: holdout
train_fraction: 0.4
repeats: 10
folds: 5
best_of_grid: true
sensitivity: [sigma]
methods:
  tsvm: &tsvm {method: tsvm, kernel: rbf, C1: &C 10^-3..10^3, C2: *C, sigma: &sigma 2^-1..2^5, components: 18}
  ptsvm: {<<: *tsvm, method: ptsvm}
  lptsvm: {<<: *tsvm, method: lptsvm, t: 0.5..2.5 step 0.5}
  # The other readings of the paper.
  tsvm-perpendicular: {<<: *tsvm, label: TSVM perpendicular, distance: perpendicular}
  tsvm-ridge: {<<: *tsvm, label: TSVM ridge, singular: ridge, components: null}
  # No claim is about these two.
  gepsvm: {datasets: &first [easy-0, irregular-0, noisy-0], kernel: rbf, delta: 10^-6..10^2, sigma: *sigma}
  lstsvm: {datasets: *first, kernel: rbf, C1: *C, C2: *C, sigma: *sigma}


# Hua 2014's claims. The lead is the mean of those over TSVM and PTSVM.
# A ceiling is the accuracy of the Bayes rule, which knows the generator's densities, on 100,000 of its rows.
claims:
  - says: On the easy moons, LPTSVM leads the other two by 1.5 points on average.
    datasets: [easy-0, easy-1, easy-2, easy-3, easy-4]
    measure: best_of_grid
    of: [lptsvm]
    against: [tsvm, ptsvm]
    at_least: 1.5
    average: true
    ceiling: 99.1
    readings: &readings
      Tuned by cross-validation: {measure: accuracy}
      TSVM's distance divided by ‖w‖: {against: [tsvm-perpendicular, ptsvm]}
      TSVM without PCA: {against: [tsvm-ridge, ptsvm]}
      Room up to 100%: {ceiling: 100}
      A lead of any size: {at_least: 0}
  - says: On the hard moons, LPTSVM leads the other two by 3.9 points on average.
    datasets: [irregular-0, irregular-1, irregular-2, irregular-3, irregular-4]
    measure: best_of_grid
    of: [lptsvm]
    against: [tsvm, ptsvm]
    at_least: 3.9
    average: true
    ceiling: 96.1
    readings:
      <<: *readings
      Hard by noise and not by shape: {datasets: [noisy-0, noisy-1, noisy-2, noisy-3, noisy-4], ceiling: 91.3}
