# Hua and Ding 2014's two pictures of linear planes: crossing lines, and a set with local structure.
name: crossplanes
seed: 0
# The sets are there for the pictures. Each is drawn three times, and a claim must hold on every draw.
datasets:
  - &cross {name: crossplanes, generator: crossplanes, rows: 100, statistics: false}
  - {<<: *cross, name: crossplanes-1, seed: 1}
  - {<<: *cross, name: crossplanes-2, seed: 2}
  - &local {name: local, generator: local_structure, rows: 120, statistics: false}
  - {<<: *local, name: local-1, seed: 1}
  - {<<: *local, name: local-2, seed: 2}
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
    datasets: [crossplanes, crossplanes-1, crossplanes-2]
    measure: plane_distance
    of: [lptsvm]
    against: [tsvm, ptsvm]
    at_most: 1
    readings:
      Within 0.5%: {at_most: 0.5}
      Within 2%: {at_most: 2}
  - says: On cross planes, all three classify every training row correctly.
    datasets: [crossplanes, crossplanes-1, crossplanes-2]
    measure: train_accuracy
    of: [tsvm, ptsvm, lptsvm]
    at_least: 100
  - says: On the set with local structure, all three classify every training row correctly too.
    datasets: [local, local-1, local-2]
    measure: train_accuracy
    of: [tsvm, ptsvm, lptsvm]
    at_least: 100
  - says: On the set with local structure, LPTSVM's planes differ from those of the other two.
    datasets: [local, local-1, local-2]
    measure: plane_distance
    of: [lptsvm]
    against: [tsvm, ptsvm]
    above: 1
    readings:
      By over 0.5%: {above: 0.5}
      By over 2%: {above: 2}
