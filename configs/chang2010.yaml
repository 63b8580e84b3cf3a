# Chang, Hsieh, Chang, Ringgaard and Lin 2010, Tables 4 and 5: one fit at each published choice of parameters.
name: chang2010
seed: 0
datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
methods:
  linear:
    bias: false
    per_dataset:
      a9a: {C: 32}
      ijcnn1: {C: 32}
      mnist38: {C: 2^-5}
      covtype: {C: 2^-4}
      real-sim: {C: 1}
      webspam: {C: 32}
  poly2:
    per_dataset:
      a9a: {C: 8, gamma: 2^-5}
      ijcnn1: {C: 0.125, gamma: 32}
      mnist38: {C: 2, gamma: 0.3125}
      covtype: {C: 2, gamma: 8}
      real-sim: {C: 2^-5, gamma: 8}
      webspam: {C: 8, gamma: 8}
  kernel:
    per_dataset:
      a9a: {C: 8, gamma: 2^-5}
      ijcnn1: {C: 32, gamma: 2}
      mnist38: {C: 2, gamma: 2^-5}
      covtype: {C: 32, gamma: 32}
      real-sim: {C: 8, gamma: 0.5}
      webspam: {C: 8, gamma: 32}


# The paper gives no seed for its 80/20 splits, so the sets that need one get a wider tolerance.
# The tolerances are ours, and the other readings halve and double them.
claims:
  - says: LINEAR gives the published accuracy on the three sets with a fixed test file.
    datasets: [a9a, ijcnn1, mnist38]
    of: [linear]
    source: Chang 2010
    near: 0
    within: 0.3
    readings: {Half the tolerance: {within: 0.15}, Twice the tolerance: {within: 0.6}}
  - says: LINEAR gives the published accuracy on covtype.
    datasets: [covtype]
    of: [linear]
    source: Chang 2010
    near: 0
    within: 0.5
    readings: {Half the tolerance: {within: 0.25}, Twice the tolerance: {within: 1}}
  - says: POLY-2 gives the published accuracy on the three sets with a fixed test file.
    datasets: [a9a, ijcnn1, mnist38]
    of: [poly2]
    source: Chang 2010
    near: 0
    within: 0.3
    readings: {Half the tolerance: {within: 0.15}, Twice the tolerance: {within: 0.6}}
  - says: POLY-2 gives the published accuracy on covtype.
    datasets: [covtype]
    of: [poly2]
    source: Chang 2010
    near: 0
    within: 0.5
    readings: {Half the tolerance: {within: 0.25}, Twice the tolerance: {within: 1}}
  - says: KERNEL gives the published accuracy on the three sets with a fixed test file.
    datasets: [a9a, ijcnn1, mnist38]
    of: [kernel]
    source: Chang 2010
    near: 0
    within: 0.3
    readings: {Half the tolerance: {within: 0.15}, Twice the tolerance: {within: 0.6}}
  - says: KERNEL gives the published accuracy on covtype.
    datasets: [covtype]
    of: [kernel]
    source: Chang 2010
    near: 0
    within: 0.5
    readings: {Half the tolerance: {within: 0.25}, Twice the tolerance: {within: 1}}
  - says: All three methods give the published accuracy on real-sim and webspam.
    datasets: [real-sim, webspam]
    of: [linear, poly2, kernel]
    source: Chang 2010
    near: 0
    within: 0.5
    readings: {Half the tolerance: {within: 0.25}, Twice the tolerance: {within: 1}}

published:
  - source: Chang 2010
    method: linear
    note: Tables 4 and 5, at a tolerance of 0.1, on a 2.5 GHz Xeon.
    accuracy: {a9a: 84.98, ijcnn1: 92.21, mnist38: 96.82, covtype: 76.35, real-sim: 97.51, webspam: 93.15}
    train_seconds: {a9a: 5.4, ijcnn1: 1.6, mnist38: 0.1, covtype: 1.4, real-sim: 0.3, webspam: 25.5}
  - source: Chang 2010
    method: poly2
    note: Tables 4 and 5, at a tolerance of 0.1, on a 2.5 GHz Xeon.
    accuracy: {a9a: 85.06, ijcnn1: 97.84, mnist38: 99.29, covtype: 80.09, real-sim: 98.00, webspam: 98.44}
    train_seconds: {a9a: 1.6, ijcnn1: 10.7, mnist38: 8.6, covtype: 5211.9, real-sim: 59.8, webspam: 3228.1}
  - source: Chang 2010
    method: kernel
    note: Tables 4 and 5, at a tolerance of 0.1, on a 2.5 GHz Xeon.
    accuracy: {a9a: 85.03, ijcnn1: 98.69, mnist38: 99.70, covtype: 96.08, real-sim: 97.90, webspam: 99.20}
    train_seconds: {a9a: 98.9, ijcnn1: 26.9, mnist38: 37.6, covtype: 54968.1, real-sim: 973.7, webspam: 15571.1}
