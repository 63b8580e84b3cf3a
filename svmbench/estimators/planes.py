"""What the estimators have in common whose model is a set of planes in the input space."""

from typing import Any, ClassVar

import numpy as np

from svmbench.estimators.base import POSITIVE, SVM, parameters


class Planes:
    """The attributes of a `WeightModel` on the features themselves, and perhaps a constant one."""

    model_: Any
    classes_: np.ndarray
    multiclass: str

    @property
    def coef_(self) -> np.ndarray:
        self._refuse_pairs("coef_")
        return self.machine_coef_

    @property
    def intercept_(self) -> np.ndarray:
        self._refuse_pairs("intercept_")
        return self.machine_intercept_

    @property
    def machine_coef_(self) -> np.ndarray:
        return self.model_.weights[:, : self.model_.inputs]

    @property
    def machine_intercept_(self) -> np.ndarray:
        return self.model_.weights[:, self.model_.inputs :].sum(axis=1)

    def _refuse_pairs(self, name: str) -> None:
        if self.multiclass == "ovo" and len(self.classes_) > 2:
            raise AttributeError(
                f"{name} has a row for each class, and under multiclass='ovo' the planes belong to pairs of "
                f"classes. Fit with multiclass='ovr', or read machine_{name}, whose rows are the pairs "
                "(0, 1), (0, 2), ..., (1, 2), ... of classes_, each positive for the later class"
            )


@parameters
class PlanesSVM(Planes, SVM):
    """The bias is one more feature, of value 1."""

    C: float = 1.0
    bias: bool = True

    _parameter_constraints: ClassVar[dict] = {"C": [POSITIVE], "bias": ["boolean"]}
