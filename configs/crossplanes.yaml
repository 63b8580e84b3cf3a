# Hua and Ding 2014's two pictures of linear planes: crossing lines, and a set with local structure.
name: crossplanes
seed: 0
datasets:
  - {name: crossplanes, generator: crossplanes, rows: 100}
  - {name: local, generator: local_structure, rows: 120}
protocol: nested_cv
folds: 5
methods:
  tsvm: {C1: &C 10^-3..10^3, C2: *C}
  ptsvm: {C1: *C, C2: *C}
  lptsvm: {C1: *C, C2: *C, t: 0.5..2.5 step 0.5}
  gepsvm: {delta: 10^-6..10^2}
  lstsvm: {C1: *C, C2: *C}


# Hua 2014's claims. That planes coincide when within 1% of the data's diagonal is our reading.
claims:
  - says: On cross planes, TSVM, PTSVM and LPTSVM find the same two planes.
    datasets: [crossplanes]
    measure: plane_distance
    of: [lptsvm]
    against: [tsvm, ptsvm]
    at_most: 1
  - says: On cross planes, all three classify every training row correctly.
    datasets: [crossplanes]
    measure: train_accuracy
    of: [tsvm, ptsvm, lptsvm]
    at_least: 100
  - says: On the set with local structure, all three classify every training row correctly too.
    datasets: [local]
    measure: train_accuracy
    of: [tsvm, ptsvm, lptsvm]
    at_least: 100
  - says: On the set with local structure, LPTSVM's planes differ from those of the other two.
    datasets: [local]
    measure: plane_distance
    of: [lptsvm]
    against: [tsvm, ptsvm]
    above: 1
