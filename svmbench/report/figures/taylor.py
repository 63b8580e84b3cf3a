"""How far GAUSS-m's kernel is from the Gaussian."""

from collections.abc import Iterator

import numpy as np
from matplotlib.lines import Line2D
from scipy.special import factorial, gammainc

from svmbench.report.figures.canvas import COLOURS, Drawing
from svmbench.report.index import IndexedRun


def kernel_error(t: float, orders: np.ndarray) -> np.ndarray:
    """1 − e^(−t) Σ_{k≤m} tᵏ/k!: the error at x = z, which is the greatest for rows with 2γ‖x‖² = t."""
    return gammainc(orders + 1, t)


def taylor_error(run: IndexedRun) -> Iterator[Drawing]:
    if not any(run.family(method).startswith("gauss") for method in run.labels):
        return
    caption = (
        "The error of GAUSS-m's kernel by order, from its formula: the worst case x = z for t = 2γ x·z, "
        "under the bound t^(m+1) e^t / (m+1)!."
    )
    drawing = Drawing("taylor", caption, [""], width=5.6, height=3.0)
    (ax,) = drawing.axes
    orders = np.arange(1, 9)
    for t, colour in zip((0.1, 0.5, 1, 2), COLOURS, strict=False):
        errors = kernel_error(t, orders)
        (drawing.legend[f"t = {t}"],) = ax.plot(orders, errors, "o-", color=colour, markersize=4)
        bound = t ** (orders + 1) * np.exp(t) / factorial(orders + 1)
        ax.plot(orders, bound, "--", color=colour, linewidth=0.8)
    ax.set(yscale="log", ylim=(1e-9, 30), xlabel="order m", ylabel="distance to the Gaussian kernel")
    ax.grid(alpha=0.25)
    drawing.legend["bound"] = Line2D([], [], linestyle="--", color="grey")
    yield drawing
