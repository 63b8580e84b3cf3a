"""The fitted attributes of the methods with an exact kernel, laid out as scikit-learn's are."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from svmbench.estimators.base import SVM, TrainingSet, from_model
from svmbench.estimators.multiclass import by_other_class
from svmbench.estimators.training.kernel import PrecomputedModel
from svmbench.linalg.rows import as_stored


class SupportVectors(SVM):
    """The attributes of machines that are sums over support vectors.

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The numbers of the training rows that any machine rests on, by class and then in rising order. Of
        rows that are equal in features and target, the first stands for all.
    n_support_ : ndarray of shape (n_classes,) or (1,)
        How many of them each class has.
    support_vectors_ : array or sparse array of shape (n_support, n_features)
        Those rows. It is empty for a precomputed kernel.
    dual_coef_ : array or sparse array of shape (n_machines, n_support)
        Each machine's coefficient on each of them.
    intercept_ : ndarray of shape (n_machines,)
        Each machine's bias.
    coef_ : array or sparse array of shape (n_machines, n_features)
        For the linear kernel alone, each machine's w.
    """

    kernel: Any

    support_vectors_ = from_model("support")

    def _after_fit(self, rows: TrainingSet) -> None:
        """Sort the support by class, and number it by the rows as they were given."""
        model = self.model_
        numbers = rows.numbers[model.members]
        classes = rows.codes[model.members] * is_classifier(self)
        self.n_support_ = np.bincount(classes, minlength=len(rows.levels) if is_classifier(self) else 1)
        order = np.lexsort([numbers, classes])
        members = numbers[order]
        beta = model.coefficients[order]
        if self.kernel == "precomputed":
            self.model_ = PrecomputedModel(beta, model.biases, members)
        else:
            self.model_ = replace(model, support=model.support[order], coefficients=beta, members=members)
        super()._after_fit(rows)

    @property
    def support_(self) -> np.ndarray:
        if self.model_.members is None:
            raise AttributeError("a model that was saved by svmbench 0.1.0 has no support_; fit it again")
        return self.model_.members

    @property
    def dual_coef_(self) -> Any:
        beta = self.model_.coefficients
        return self._shown(by_other_class(beta)[1] if self._by_pair() else beta.T)

    @property
    def intercept_(self) -> np.ndarray:
        return self._units()[0] + self._factor() * self.model_.intercepts

    @property
    def coef_(self) -> Any:
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        model = self.model_
        normals = model.normals if hasattr(model, "normals") else model.coefficients.T @ model.support
        return self._shown(normals)

    def _shown(self, coefficients: Any) -> Any:
        """Times `_factor`; sparse if the rows were, as in scikit-learn; and read-only, since it is a copy."""
        matrix = self._factor() * coefficients
        if sparse.issparse(self.model_.support):
            matrix = sparse.csr_array(matrix)
            matrix.data.flags.writeable = False
        else:
            matrix = as_stored(matrix).dense()
            matrix.flags.writeable = False
        return matrix

    def _factor(self) -> float:
        """What turns a machine's value into scikit-learn's."""
        return -1 if self._by_pair() else self._units()[1]

    def _by_pair(self) -> bool:
        """Whether there are several pairs of classes. scikit-learn's are then positive for the earlier."""
        return getattr(self, "multiclass", None) == "ovo" and len(self.model_.intercepts) > 1
