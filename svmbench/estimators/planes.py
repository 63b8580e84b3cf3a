"""What Pegasos and the Weston-Watkins machine have in common: planes in the input space."""

from typing import ClassVar

import numpy as np

from svmbench.estimators.base import POSITIVE, SVM, parameters


@parameters
class PlanesSVM(SVM):
    """Its model is a `WeightModel`. The bias is one more feature, of value 1."""

    C: float = 1.0
    bias: bool = True

    _parameter_constraints: ClassVar[dict] = {"C": [POSITIVE], "bias": ["boolean"]}

    @property
    def coef_(self) -> np.ndarray:
        return self.model_.weights[:, : self.n_features_in_]  # type: ignore[attr-defined]

    @property
    def intercept_(self) -> np.ndarray:
        return self.model_.weights[:, self.n_features_in_ :].sum(axis=1)  # type: ignore[attr-defined]
