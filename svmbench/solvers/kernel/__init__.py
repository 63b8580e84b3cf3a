"""Solvers that keep only the dual point β, and reach the rows through a kernel."""
