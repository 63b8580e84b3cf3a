"""The cosines and sines of random Fourier features, several times quicker than NumPy's in float64."""

import math

import numpy as np

from svmbench.linalg.jit import jit

# Taylor coefficients in u², highest first, of cos πu and of sin(πu) / u, good to 1e-12 for |u| ≤ ½.
COSINE, SINE = (
    tuple((-1) ** (k // 2) * math.pi**k / math.factorial(k) for k in range(16 + odd, -1, -2))
    for odd in (0, 1)
)


@jit
def waves(turns: np.ndarray, amplitude: float, out: np.ndarray) -> None:
    """Each row of `out` starts with the cosines of a row's angles, given in turns, and then their sines."""
    count = turns.shape[1]
    for i in range(len(turns)):
        cosines = out[i][:count]
        sines = out[i][count:]
        for j in range(count):
            u = turns[i, j] - np.rint(turns[i, j])
            cosine = 0.0
            sine = 0.0
            for coefficient in COSINE:
                cosine = cosine * (u * u) + coefficient
            for coefficient in SINE:
                sine = sine * (u * u) + coefficient
            # Those were of half the angle.
            cosines[j] = amplitude * (2 * cosine * cosine - 1)
            sines[j] = amplitude * 2 * u * sine * cosine
