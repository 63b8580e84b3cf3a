"""All that is known of a method by its name."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import log2
from typing import Any

from svmbench.data.dataset import TaskName
from svmbench.errors import InputError
from svmbench.estimators.contract import Shape
from svmbench.estimators.cvm import CoreVectorSVM
from svmbench.estimators.hull import HullSVM
from svmbench.estimators.kernel import KernelSVM, KernelSVR
from svmbench.estimators.maps import GaussSVM, GaussSVR, LinearSVM, LinearSVR, Poly2SVM, Poly2SVR
from svmbench.estimators.pegasos import PegasosSVM
from svmbench.estimators.sampled import FourierSVM, NystroemSVM
from svmbench.estimators.twin import GEPSVM, LPTSVM, LSTSVM, PTSVM, TSVM
from svmbench.estimators.weston_watkins import WestonWatkinsSVM
from svmbench.search.profile import Profile

# Beyond these sizes `tune` leaves a method out unless it is asked for. They are judgements of where one
# method starts to take far longer than the others together.
KERNEL_ROWS = 500_000
WIDE_KERNEL_ROWS = 5000
MAPPED_PRODUCTS = 2000

# A search starts at no γ above 2^SHARPEST / the rows' squared spread. It can climb further by itself, so
# the cap only bounds the first pass where some rows nearly coincide. It is a judgement.
SHARPEST = 17


@dataclass(frozen=True)
class Method:
    estimator: type
    label: str
    summary: str
    grid: dict[str, list] = field(default_factory=dict)  # searched when a config gives the method no settings
    tuned_axes: Callable[[Profile], dict[str, list]] = lambda rows: {}  # what `tune` changes in `grid`
    fixed: dict[str, Any] = field(default_factory=dict)  # the parameters that the method's name sets

    def build(self, **params: Any) -> Any:
        return self.estimator(**(self.fixed | params))

    def too_slow(self, shape: Shape) -> str | None:
        """Why `tune` leaves the method out unless it is asked for."""
        if self.estimator in (KernelSVM, KernelSVR) and shape.rows > KERNEL_ROWS:
            return f"an exact kernel on over {KERNEL_ROWS:,} rows is slow to fit without --time"
        if self.estimator in (KernelSVM, KernelSVR) and WIDE_KERNEL_ROWS < shape.rows < shape.features:
            return "an exact kernel is slow, and seldom beats the linear SVM, on more features than rows"
        products = (shape.nonzeros / shape.rows) ** 2 / 2
        if self.estimator in (Poly2SVM, Poly2SVR, GaussSVM, GaussSVR) and products > MAPPED_PRODUCTS:
            return f"its map is slow, with some {products:,.0f} products of features a row"
        return None


def powers(base: float, lowest: int, highest: int) -> list[float]:
    return [float(base) ** exponent for exponent in range(lowest, highest + 1)]


def around(unit: float, lowest: int, highest: int) -> list[float]:
    """From about unit × 2^lowest to unit × 2^highest, in powers of two that go up in steps of four."""
    return [2.0 ** (round(log2(unit)) + exponent) for exponent in range(lowest, highest + 1, 2)]


# A kernel depends on the distances between rows, so its width follows their spread. The linear SVM and the
# explicit maps depend on the origin too, so their axes follow the rows' length.
def linear_axes(rows: Profile) -> dict[str, list]:
    """One against the rest often wins on text, and pairs of classes where there are few features."""
    schemes = {"multiclass": ["ovo", "ovr"]} if rows.shape.classes > 2 else {}
    unit = round(log2(1 / rows.squared_length))
    return {"C": powers(2, unit - 4, unit + 10)} | schemes


def polynomial_axes(rows: Profile) -> dict[str, list]:
    return {"C": around(1, -7, 5), "gamma": around(1 / rows.squared_length, -3, 3)}


def series_axes(rows: Profile) -> dict[str, list]:
    return {"C": around(1, -3, 9), "gamma": around(1 / rows.squared_length, -5, 1)}


def width_axis(rows: Profile) -> dict[str, list]:
    """From a kernel that is nearly flat across the rows to one that sees little but a row's neighbours."""
    sharpest = min(round(log2(rows.squared_spread / rows.squared_gap)), SHARPEST)
    return {"gamma": around(1 / rows.squared_spread, -5, max(sharpest, 5))}


def kernel_axes(rows: Profile) -> dict[str, list]:
    return {"C": around(1, -3, 9)} | width_axis(rows)


def locality_axis(rows: Profile) -> dict[str, list]:
    return {"t": around(rows.squared_spread, -2, 2)}


def tube_axes(classifier: Method, rows: Profile) -> dict[str, list]:
    """A classifier's axes for its regressor, whose C and ε follow the size of the usual target."""
    axes = classifier.tuned_axes(rows)
    lowest, highest = (round(log2(axes["C"][end])) for end in (0, -1))
    unit = rows.usual_target
    return axes | {"C": around(unit, lowest, highest - 4), "epsilon": around(unit, -4, -2)}


C = {"C": powers(2, 0, 10)}
C_GAMMA = C | {"gamma": powers(2, -10, 5)}
C1_C2 = {"C1": powers(10, -3, 3), "C2": powers(10, -3, 3)}
C1_C2_T = C1_C2 | {"t": [0.5, 1, 1.5, 2, 2.5]}
COARSE = {"C": powers(4, 0, 4), "gamma": powers(4, -4, 2)}
SHRINK = {"shrink": [0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99]}

METHODS = {
    "linear": Method(LinearSVM, "LINEAR", "the linear SVM", C, linear_axes),
    "poly2": Method(
        Poly2SVM, "POLY-2", "the degree-2 polynomial kernel, as an explicit map", C_GAMMA, polynomial_axes
    ),
    "gauss2": Method(
        GaussSVM, "GAUSS-2", "the Gaussian kernel's series to order 2", C_GAMMA, series_axes, {"order": 2}
    ),
    "gauss3": Method(GaussSVM, "GAUSS-3", "the same to order 3", C_GAMMA, series_axes, {"order": 3}),
    "gauss": Method(
        GaussSVM, "GAUSS-m", "the same to any `order`, with any weights `rho`", C_GAMMA, series_axes
    ),
    "kernel": Method(KernelSVM, "KERNEL", "the exact kernel SVM, Gaussian by default", C_GAMMA, kernel_axes),
    "tsvm": Method(TSVM, "TSVM", "the twin SVM: a plane for each class", C1_C2),
    "ptsvm": Method(PTSVM, "PTSVM", "the projection twin SVM", C1_C2),
    "lptsvm": Method(LPTSVM, "LPTSVM", "the locality preserving twin SVM", C1_C2_T, locality_axis),
    "gepsvm": Method(GEPSVM, "GEPSVM", "twin planes from an eigenproblem", {"delta": powers(10, -6, 2)}),
    "lstsvm": Method(LSTSVM, "LSTSVM", "the least-squares twin SVM", C1_C2),
    "hard_margin": Method(HullSVM, "HARD MARGIN", "the widest margin, with no errors", fixed={"shrink": 1.0}),
    "nearest_point": Method(
        HullSVM,
        "NEAREST POINT",
        "the same plane, as w = c − d",
        fixed={"shrink": 1.0, "normal": "difference"},
    ),
    "scaled_hull": Method(HullSVM, "SCALED HULL", "the hard margin of hulls shrunk until they part", SHRINK),
    "pegasos": Method(PegasosSVM, "PEGASOS", "the linear SVM by stochastic steps", {"C": powers(2, -8, 0)}),
    "nystroem": Method(
        NystroemSVM, "NYSTRÖM", "the Gaussian kernel through sampled landmarks", COARSE, width_axis
    ),
    "rff": Method(
        FourierSVM, "RFF", "the Gaussian kernel through random Fourier features", COARSE, width_axis
    ),
    "cvm": Method(CoreVectorSVM, "CVM", "the core vector machine, with a squared loss", COARSE, width_axis),
    "weston_watkins": Method(
        WestonWatkinsSVM, "WESTON-WATKINS", "one joint problem for many classes", {"C": powers(4, -2, 4)}
    ),
}

# For a standardised target, so that C and ε are in its standard deviations.
TUBE = {"epsilon": powers(2, -5, -1)[::2]}
C_GAMMA_TUBE = {"C": powers(4, -1, 4), "gamma": powers(4, -5, 1)} | TUBE

REGRESSORS = {
    name: replace(METHODS[name], estimator=estimator, grid=grid, tuned_axes=partial(tube_axes, METHODS[name]))
    for name, estimator, grid in [
        ("linear", LinearSVR, {"C": powers(4, -4, 2)} | TUBE),
        ("poly2", Poly2SVR, C_GAMMA_TUBE | {"C": powers(4, -3, 2)}),
        ("gauss2", GaussSVR, C_GAMMA_TUBE),
        ("gauss3", GaussSVR, C_GAMMA_TUBE),
        ("gauss", GaussSVR, C_GAMMA_TUBE),
        ("kernel", KernelSVR, C_GAMMA_TUBE),
    ]
}


def method_for(name: str, task: TaskName) -> Method:
    if task != "regression":
        return METHODS[name]
    if name not in REGRESSORS:
        raise InputError(f"{name} only classifies. The methods for a regression are {', '.join(REGRESSORS)}")
    return REGRESSORS[name]
