"""A model of `tune`, with all that is needed to use it on another file."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score

from svmbench.data.dataset import TaskName
from svmbench.data.sample import is_table
from svmbench.errors import InputError
from svmbench.estimators.multiclass import winners
from svmbench.model_files.encoding import load_model
from svmbench.search.model import Model, task_of, unscaled

BATCH = 2**18  # cells of a table to predict at a time: 2 MB, so that copies stay in the processor's cache


@dataclass(frozen=True)
class TunedModel(Model):
    """A fitted estimator behind its preprocessing, as `load_model` returns it for a file of `svmbench tune`.

    Its methods take rows as they were before scaling and coding: a data frame with the training file's
    column names, or an array or sparse array with the training file's columns.

    Parameters
    ----------
    preprocessor : Preprocessor
        The imputation, scaling and one-hot coding that were fitted on the training rows.
    estimator : estimator
        The fitted SVM. A classifier's labels are positions in `classes`.
    classes : tuple of str
        The classes as the training file spelt them. Of two, the last is the positive one.
        A regression and a novelty detector have none.
    layout : dict
        How the training file was read, so that `svmbench predict` can read another in the same way.
    target : (float, float) or None
        Of a regression: a prediction is target[0] + target[1] × the estimator's.

    Attributes
    ----------
    task : "classification", "regression" or "novelty"
        What it was tuned for.
    classes_ : ndarray of shape (n_classes,)
        The labels of the columns of `predict_proba`, of the type that `predict` returns.
        A class whose weights were all zero in training is absent.
    fitted_classes : list of str
        The same classes as the training file spelt them.

    Examples
    --------
    After `svmbench tune churn.csv -o churn.model`:

    >>> import pandas as pd
    >>> from svmbench import load_model
    >>> model = load_model("churn.model")  # doctest: +SKIP
    >>> model.predict(pd.DataFrame({"age": [31], "income": [1200.5], "city": ["Oslo"]}))  # doctest: +SKIP
    array(['yes'], dtype=object)
    """

    classes: tuple[str, ...]
    layout: dict[str, Any]

    @property
    def task(self) -> TaskName:
        return task_of(self.estimator)

    @property
    def classes_(self) -> np.ndarray:
        return self._labels[self.estimator.classes_]

    @property
    def fitted_classes(self) -> list[str]:
        return [self.classes[at] for at in self.estimator.classes_]

    def predict(self, X: Any) -> np.ndarray:
        """Labels of the training file's type: integers, floats, truth values or text.

        A regression gives values in the target's units. A novelty detector gives −1 for a novel row, else 1.
        """
        answers = super().predict(X)
        return self._labels[answers] if self.classes else answers

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² for a regression, and otherwise the accuracy, as a fraction.

        `y` holds what `predict` gives, or the labels as the training file spelt them.
        """
        if not self.classes:
            return super().score(X, y, sample_weight)
        positions: dict[Any, int] = {}
        for at, (name, label) in enumerate(zip(self.classes, self._labels.tolist(), strict=True)):
            positions |= {name: at, label: at}
            with suppress(ValueError):  # a model of format 1 knows its labels only as text
                positions.setdefault(float(name), at)
        wanted = [positions.get(label, -1) for label in np.ravel(np.asarray(y, object)).tolist()]
        if max(wanted) < 0:
            raise InputError(f"y holds none of the model's classes, {', '.join(map(repr, self.classes))}")
        return float(accuracy_score(wanted, super().predict(X), sample_weight=sample_weight))

    def predict_spellings(self, X: Any) -> list[str]:
        """Labels as the training file spelt them."""
        if not self.classes:
            return [str(answer) for answer in self.predict(X)]
        return [self.classes[at] for at in super().predict(X)]

    def answers(
        self, X: Any, decisions: bool, probabilities: bool
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each row's prediction (of a class, its position), and the columns that `svmbench predict` adds."""
        step = max(BATCH // X.shape[1], 1000) if is_table(X) else X.shape[0]
        decide = self.estimator.predict if self.task == "regression" else self.estimator.decision_function
        scores = []
        chances = []
        for features in map(self._as_fitted, self.preprocessor.in_batches(X, step)):
            scores.append(decide(features))
            if probabilities:
                chances.append(self.estimator.predict_proba(features))
        values = np.concatenate(scores)
        if self.task == "regression":
            return unscaled(values, self.target), {}
        if self.task == "novelty":
            return np.where(values < 0, -1, 1), {"decision": values}
        columns = self._by_class("decision", values) if decisions else {}
        if probabilities:
            # A class with no weight in training was not fitted, and keeps these zeros.
            columns |= {f"probability_{name}": np.zeros(len(values)) for name in self.classes}
            columns |= self._by_class("probability", np.concatenate(chances))
        return self.estimator.classes_[winners(values)], columns

    def _by_class(self, prefix: str, values: np.ndarray) -> dict[str, np.ndarray]:
        if values.ndim == 1:
            return {prefix: values}
        names = [f"{prefix}_{name}" for name in self.fitted_classes]
        return dict(zip(names, values.T, strict=True))

    @property
    def _labels(self) -> np.ndarray:
        if values := self.layout.get("label_values"):  # a model of format 1 has none, and answers in text
            return np.array([values[name] for name in self.classes])
        return np.array(self.classes, dtype=object)


def load_tuned(path: Path) -> TunedModel:
    model = load_model(path)
    if not isinstance(model, TunedModel):
        raise InputError(
            f"{path}: this model was saved from Python and does not say how to read a file: "
            "open it with svmbench.load_model, or make one with `svmbench tune`"
        )
    return model
