"""What the methods with both a native and an official engine have in common."""

import math
from abc import abstractmethod
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval, Options
from sklearn.utils.metaestimators import available_if

from svmbench.errors import InputError
from svmbench.estimators.base import SVM, TrainingSet
from svmbench.estimators.parameters import POSITIVE, choice, parameter, parameters
from svmbench.solvers.budget import Budget


@parameters
class TwoEngines(SVM):
    """A method that LIBLINEAR or LIBSVM can fit too.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on rows that fall short of their margin, or in a regression lie outside the tube.
    engine : {"native", "official"}, default="native"
        Our solvers, or the papers' LIBLINEAR and LIBSVM, which give no gap and take no sample weights.
    cache_mb : float, default=6000
        The most memory for kernel rows, in MiB. It is taken only as rows are stored.
    max_iter : int, default=-1
        The most that `n_iter_` may reach, or −1 for no limit but the cap on work. A fit that it stops warns.
    verbose : bool or int, default=False
        Whether `fit` prints a line on how it ended.
    """

    C: float = parameter(1.0, POSITIVE)
    engine: str = choice("native", "official")
    cache_mb: float = parameter(6000, POSITIVE)
    max_iter: int = parameter(-1, Interval(Integral, 0, None, closed="left"), Options(Integral, {-1}))
    verbose: bool | int = parameter(False, "verbose")

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.engine == "official" and self.max_iter >= 0:
            raise InputError("the official engines have caps of their own, and take no max_iter")

    def _budget(self, tolerance: float, capped: bool = False, ranked: bool = False) -> Budget:
        return Budget(tolerance, capped, ranked, math.inf if self.max_iter < 0 else self.max_iter)

    def _after_fit(self, rows: TrainingSet) -> None:
        if self.verbose:
            gap = "" if self.gap_ is None else f", duality gap {self.gap_:.2g}"
            print(f"[{type(self).__name__}] {self.solver_}: {self.n_iter_} iterations{gap}")

    @available_if(lambda self: self.engine == "official")
    def official_predict_seconds(self, X: Any) -> float:
        """The time that the library itself takes to predict these rows, less copying them to its format."""
        rows = self._checked_rows(X)
        return self._official_decisions(rows)[1]

    @abstractmethod
    def _official_decisions(self, X: Any) -> tuple[np.ndarray, float]:
        """What `model_.decide` gives, computed by the library; and the seconds that it took."""

    def _merged(self, X: Any, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.engine == "official":  # these engines get every row, unmerged, as in the papers
            return np.arange(len(codes)), np.arange(len(codes))
        return super()._merged(X, codes)
