"""The checks of a kernel matrix that is given in the place of rows."""

from typing import Any

import numpy as np

from svmbench.errors import InputError
from svmbench.linalg.rows import as_stored

ASYMMETRY = 1e-4  # as a share of the largest entry; far above what float32 rounding leaves
PROBED = 64  # rows, which are compared with their columns


def checked(X: Any) -> np.ndarray:
    """The training rows' matrix, as a dense array."""
    if X.shape[0] != X.shape[1]:
        raise InputError(
            "a precomputed kernel matrix must be square, with a row and a column for each training row; "
            f"this one is {X.shape[0]} x {X.shape[1]}"
        )
    K = as_stored(X).dense()
    step = len(K) // PROBED + 1
    if abs(K[::step] - K[:, ::step].T).max() > ASYMMETRY * abs(K[::step]).max():
        raise InputError(
            "a precomputed kernel matrix must be symmetric; (K + K.T) / 2 is the nearest that is"
        )
    return K
