"""Matrices of inner products between rows of one kind."""

import numpy as np

from svmbench.linalg.mapped_rows import MappedRows, apply_series
from svmbench.linalg.products import Products
from svmbench.linalg.rows import BLAS_GAIN, DenseRows, Rows


def gram(X: Rows, Z: Rows) -> np.ndarray:
    if isinstance(X, MappedRows) and isinstance(Z, MappedRows):
        products = gram(X.inputs, Z.inputs)
        apply_series(products, np.asarray(X.series, dtype=float), products)
        products *= Z.scale
        products *= X.scale[:, None]
        return products
    return X.arrays @ Z.arrays.T if isinstance(X, DenseRows) else Products(Z, float)(X)


def gram_cost(rows: Rows) -> float:
    """Of one entry, in sparse multiplications."""
    if isinstance(rows, MappedRows):
        return gram_cost(rows.inputs) + 1
    if isinstance(rows, DenseRows):
        return rows.shape[1] / BLAS_GAIN / 2
    return 1 + rows.cost / max(rows.shape[0], 1) / 8
