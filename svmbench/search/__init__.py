"""The one search behind `run`, `tune` and the Python API.

An objective (objective.py) says how to split and score. A strategy (strategies.py, adaptive.py) moves over a
grid (grid.py) and asks for blocks of work (work.py), which a driver scores (blocks.py). It ends with a choice
(choice.py). The winner is then fitted from cold (refit.py) into a model (model.py).
"""
