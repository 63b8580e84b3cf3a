# Three ways to many classes, all with linear machines and the same grid.
# The Gaussian kernel's two rows show how much of the difference is left once the machines are strong.
name: multiclass
seed: 0
folds: 3
scale: standard
datasets: [letter, pendigits]
methods:
  ovo: {method: linear, label: LINEAR ovo, multiclass: ovo, C: &C 2^-6..2^6 step 2}
  ovr: {method: linear, label: LINEAR ovr, multiclass: ovr, C: *C}
  weston_watkins: {C: *C}
  kernel-ovo: &kernel
    method: kernel
    label: KERNEL ovo
    multiclass: ovo
    C: [2, 8, 32]
    gamma: 2^-5..2^-1 step 2
    search_rows: 4000
  kernel-ovr: {<<: *kernel, label: KERNEL ovr, multiclass: ovr}
