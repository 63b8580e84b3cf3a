"""Rows, feature maps, kernels and their cache, threads and compilation: all that the solvers compute with."""
