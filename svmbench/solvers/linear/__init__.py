"""Solvers that keep the weight vector w."""
