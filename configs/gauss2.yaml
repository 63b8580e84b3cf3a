# Liu, Jiang and Liao 2014: the Gaussian kernel's Taylor map against LINEAR, POLY-2 and the exact kernel.
# Each method is searched natively on the paper's grid; the winner is refitted natively and on LIBLINEAR or LIBSVM.
# Where the whole grid would take too long, it is searched adaptively, and the tables say so.
name: gauss2
seed: 0
folds: 5
official_time_limit: 10m
datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
methods:
  linear: {C: &C 2^0..2^10, bias: false, engine: both}
  poly2:
    C: *C
    gamma: &gamma 2^-10..2^5
    engine: both
    per_dataset:
      covtype: {search: adaptive}
      webspam: {search: adaptive}
  gauss2:
    C: *C
    gamma: *gamma
    engine: both
    per_dataset:
      webspam: {search: adaptive}
  gauss3: {C: *C, gamma: *gamma, engine: both, near: gauss2, search: adaptive, datasets: [covtype]}
  kernel:
    C: *C
    gamma: *gamma
    engine: both
    per_dataset:
      covtype: {search: adaptive}
      webspam: {search: adaptive}


# Liu 2014's claims. The paper gives no figure for "far", "much" or "close": 10 times, 5 times and 1 point are our reading,
# and the other readings halve and double them.
claims:
  - says: KERNEL is more accurate than LINEAR on all six sets.
    datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
    of: [kernel]
    against: [linear]
    above: 0
  - says: KERNEL trains far more slowly than LINEAR.
    datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
    measure: official_train_seconds
    of: [kernel]
    against: [linear]
    at_least: 10
    readings: {5 times: {at_least: 5}, 20 times: {at_least: 20}}
  - says: GAUSS-2 trains much faster than KERNEL.
    datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
    measure: official_train_seconds
    of: [kernel]
    against: [gauss2]
    at_least: 5
    readings: {2.5 times: {at_least: 2.5}, 10 times: {at_least: 10}}
  - says: GAUSS-2 predicts much faster than KERNEL.
    datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
    measure: official_predict_seconds
    of: [kernel]
    against: [gauss2]
    at_least: 5
    readings: {2.5 times: {at_least: 2.5}, 10 times: {at_least: 10}}
  - says: GAUSS-2 comes close to KERNEL's accuracy on every set but covtype.
    datasets: [a9a, ijcnn1, mnist38, real-sim, webspam]
    of: [gauss2]
    against: [kernel]
    at_least: -1
    readings: {Half a point: {at_least: -0.5}, Two points: {at_least: -2}}
  - says: On covtype, GAUSS-2 falls short of KERNEL's accuracy.
    datasets: [covtype]
    of: [gauss2]
    against: [kernel]
    below: -1
    readings: {Half a point: {below: -0.5}, Two points: {below: -2}}
  # Half a point allows for the paper's unknown split of covtype.
  - says: On covtype, order 3 reaches 82.48%.
    datasets: [covtype]
    of: [gauss3]
    near: 82.48
    within: 0.5
    readings: {A quarter of a point: {within: 0.25}, One point: {within: 1}}
  - says: On covtype, order 3 gains 2.4 points over order 2.
    datasets: [covtype]
    of: [gauss3]
    against: [gauss2]
    near: 2.4
    within: 0.5
    readings: {A quarter of a point: {within: 0.25}, One point: {within: 1}}
  - says: GAUSS-2 is more accurate than POLY-2 on four of the six sets.
    datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
    of: [gauss2]
    against: [poly2]
    above: 0
    sets: 4
  - says: GAUSS-2 trains faster than POLY-2 on four of the six sets.
    datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
    measure: official_train_seconds
    of: [gauss2]
    against: [poly2]
    below: 1
    sets: 4
  - says: GAUSS-2 needs fewer of LIBLINEAR's passes than POLY-2 on five of the six sets.
    datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
    measure: official_iterations
    of: [gauss2]
    against: [poly2]
    below: 1
    sets: 5
  - says: The same claim about passes, tried on our own coordinate descent, whose cap is far higher.
    datasets: [a9a, ijcnn1, mnist38, covtype, real-sim, webspam]
    measure: own_passes
    of: [gauss2]
    against: [poly2]
    below: 1
    sets: 5

# Liu 2014's own tables are not available. It takes its data and set-up from this paper.
published:
  - source: Chang 2010
    method: linear
    note: Tables 4 and 5, at that paper's own parameters and a tolerance of 0.1, on a 2.5 GHz Xeon.
    accuracy: {a9a: 84.98, ijcnn1: 92.21, mnist38: 96.82, covtype: 76.35, real-sim: 97.51, webspam: 93.15}
    train_seconds: {a9a: 5.4, ijcnn1: 1.6, mnist38: 0.1, covtype: 1.4, real-sim: 0.3, webspam: 25.5}
  - source: Chang 2010
    method: poly2
    note: Tables 4 and 5, at that paper's own parameters and a tolerance of 0.1, on a 2.5 GHz Xeon.
    accuracy: {a9a: 85.06, ijcnn1: 97.84, mnist38: 99.29, covtype: 80.09, real-sim: 98.00, webspam: 98.44}
    train_seconds: {a9a: 1.6, ijcnn1: 10.7, mnist38: 8.6, covtype: 5211.9, real-sim: 59.8, webspam: 3228.1}
  - source: Chang 2010
    method: kernel
    note: Tables 4 and 5, at that paper's own parameters and a tolerance of 0.1, on a 2.5 GHz Xeon.
    accuracy: {a9a: 85.03, ijcnn1: 98.69, mnist38: 99.70, covtype: 96.08, real-sim: 97.90, webspam: 99.20}
    train_seconds: {a9a: 98.9, ijcnn1: 26.9, mnist38: 37.6, covtype: 54968.1, real-sim: 973.7, webspam: 15571.1}
