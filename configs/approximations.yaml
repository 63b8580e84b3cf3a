# At equal training cost, which stand-in for the Gaussian kernel is best, and how far is it from the kernel?
# The answer is the report's figure of accuracy against training time.
#
# Every method is searched on the same 6,000 rows and three folds, and refitted on all rows. All with a Gaussian
# kernel share one grid. Pegasos, which is linear, has its default grid: its time grows in proportion to C.
name: approximations
seed: 0
folds: 3
datasets:
  - ijcnn1
  - a9a
  - {name: covtype-30k, dataset: covtype, rows: 30000}
methods:
  pegasos: {C: 2^-8..2^0, search_rows: 6000}
  gauss2: &search {C: 2^0..2^10 step 2, gamma: 2^-7..2^5 step 2, search_rows: 6000}
  gauss3: *search
  nystroem-64: {<<: *search, method: nystroem, label: NYSTRÖM 64, n_components: 64}
  nystroem-256: {<<: *search, method: nystroem, label: NYSTRÖM 256, n_components: 256}
  nystroem-1024: {<<: *search, method: nystroem, label: NYSTRÖM 1024, n_components: 1024}
  rff-64: {<<: *search, method: rff, label: RFF 64, n_components: 64}
  rff-256: {<<: *search, method: rff, label: RFF 256, n_components: 256}
  rff-1024: {<<: *search, method: rff, label: RFF 1024, n_components: 1024}
  cvm: *search
  kernel: *search
