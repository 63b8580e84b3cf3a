"""What Pegasos and the Weston-Watkins machine have in common: planes in the input space."""

from typing import ClassVar

from svmbench.estimators.base import POSITIVE, SVM, parameters
from svmbench.estimators.maps import LinearSVM


@parameters
class PlanesSVM(SVM):
    """Its model is a `WeightModel`. The bias is one more feature, of value 1."""

    C: float = 1.0
    bias: bool = True

    _parameter_constraints: ClassVar[dict] = {"C": [POSITIVE], "bias": ["boolean"]}

    coef_, intercept_ = LinearSVM.coef_, LinearSVM.intercept_
