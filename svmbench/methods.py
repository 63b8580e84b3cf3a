"""The one table of method names."""

from dataclasses import dataclass, field
from typing import Any

from svmbench.estimators.cvm import CoreVectorSVM
from svmbench.estimators.hull import HullSVM
from svmbench.estimators.kernel import KernelSVM
from svmbench.estimators.maps import GaussSVM, LinearSVM, Poly2SVM
from svmbench.estimators.pegasos import PegasosSVM
from svmbench.estimators.sampled import FourierSVM, NystroemSVM
from svmbench.estimators.twin import GEPSVM, LPTSVM, LSTSVM, PTSVM, TSVM
from svmbench.estimators.weston_watkins import WestonWatkinsSVM


@dataclass(frozen=True)
class Method:
    estimator: type
    label: str
    summary: str
    grid: dict[str, list]  # searched when a config gives the method no settings
    fixed: dict[str, Any] = field(default_factory=dict)

    def build(self, **params: Any) -> Any:
        return self.estimator(**(self.fixed | params))


def powers(base: float, lowest: int, highest: int) -> list[float]:
    return [float(base) ** exponent for exponent in range(lowest, highest + 1)]


C = {"C": powers(2, 0, 10)}
C_GAMMA = C | {"gamma": powers(2, -10, 5)}
C1_C2 = {"C1": powers(10, -3, 3), "C2": powers(10, -3, 3)}
C1_C2_T = C1_C2 | {"t": [0.5, 1, 1.5, 2, 2.5]}
COARSE = {"C": powers(4, 0, 4), "gamma": powers(4, -4, 2)}
SHRINK = {"shrink": [0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99]}

METHODS = {
    "linear": Method(LinearSVM, "LINEAR", "the linear SVM", C),
    "poly2": Method(Poly2SVM, "POLY-2", "the degree-2 polynomial kernel, as an explicit map", C_GAMMA),
    "gauss2": Method(GaussSVM, "GAUSS-2", "the Gaussian kernel's series to order 2", C_GAMMA, {"order": 2}),
    "gauss3": Method(GaussSVM, "GAUSS-3", "the same to order 3", C_GAMMA, {"order": 3}),
    "gauss": Method(GaussSVM, "GAUSS-m", "the same to any `order`, with any weights `rho`", C_GAMMA),
    "kernel": Method(KernelSVM, "KERNEL", "the exact kernel SVM, Gaussian by default", C_GAMMA),
    "tsvm": Method(TSVM, "TSVM", "the twin SVM: a plane for each class", C1_C2),
    "ptsvm": Method(PTSVM, "PTSVM", "the projection twin SVM", C1_C2),
    "lptsvm": Method(LPTSVM, "LPTSVM", "the locality preserving twin SVM", C1_C2_T),
    "gepsvm": Method(GEPSVM, "GEPSVM", "twin planes from an eigenproblem", {"delta": powers(10, -6, 2)}),
    "lstsvm": Method(LSTSVM, "LSTSVM", "the least-squares twin SVM", C1_C2),
    "hard_margin": Method(HullSVM, "HARD MARGIN", "the widest margin, with no errors", {}, {"shrink": 1.0}),
    "nearest_point": Method(
        HullSVM, "NEAREST POINT", "the same plane, as w = c − d", {}, {"shrink": 1.0, "normal": "difference"}
    ),
    "scaled_hull": Method(HullSVM, "SCALED HULL", "the hard margin of hulls shrunk until they part", SHRINK),
    "pegasos": Method(PegasosSVM, "PEGASOS", "the linear SVM by stochastic steps", {"C": powers(2, -8, 0)}),
    "nystroem": Method(NystroemSVM, "NYSTRÖM", "the Gaussian kernel through sampled landmarks", COARSE),
    "rff": Method(FourierSVM, "RFF", "the Gaussian kernel through random Fourier features", COARSE),
    "cvm": Method(CoreVectorSVM, "CVM", "the core vector machine, with a squared loss", COARSE),
    "weston_watkins": Method(
        WestonWatkinsSVM, "WESTON-WATKINS", "one joint problem for many classes", {"C": powers(4, -2, 4)}
    ),
}
