"""What the estimators have in common whose model is a set of planes in the input space."""

import numpy as np

from svmbench.estimators.base import from_model
from svmbench.estimators.classifier import Classifier
from svmbench.estimators.parameters import POSITIVE, parameter, parameters


class Planes:
    """The attributes of a `WeightModel` on the features themselves, and perhaps a constant one.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        w. Under "ovo" with three classes or more there is none, since the planes belong to pairs.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The biases that go with `coef_`.
    machine_coef_ : ndarray of shape (n_machines, n_features)
        Each machine's w. The pairs are (0, 1), (0, 2), ..., (1, 2), ..., each positive for the later class.
    machine_intercept_ : ndarray of shape (n_machines,)
        The biases that go with `machine_coef_`.
    """

    classes_: np.ndarray
    multiclass: str

    machine_coef_ = from_model("normals")
    machine_intercept_ = from_model("intercepts")

    @property
    def coef_(self) -> np.ndarray:
        self._refuse_pairs("coef_")
        return self.machine_coef_

    @property
    def intercept_(self) -> np.ndarray:
        self._refuse_pairs("intercept_")
        return self.machine_intercept_

    def _refuse_pairs(self, name: str) -> None:
        if self.multiclass == "ovo" and len(self.classes_) > 2:
            raise AttributeError(
                f"{name} has a row for each class, and under multiclass='ovo' the planes belong to pairs of "
                f"classes. Fit with multiclass='ovr', or read machine_{name}, whose rows are the pairs "
                "(0, 1), (0, 2), ..., (1, 2), ... of classes_, each positive for the later class"
            )


@parameters
class PlanesSVM(Planes, Classifier):
    """A linear method with no official engine.

    Parameters
    ----------
    C : float, default=1.0
        The penalty on rows that fall short of their margin.
    bias : bool, default=True
        Whether to add a feature of value 1. Its weight is the bias, and is penalised with the rest.
    """

    C: float = parameter(1.0, POSITIVE)
    bias: bool = parameter(True, "boolean")
