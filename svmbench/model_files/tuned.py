"""A model of `tune`, with all that is needed to use it on another file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svmbench.errors import InputError
from svmbench.model_files.encoding import load_model
from svmbench.search.model import Model


@dataclass(frozen=True)
class TunedModel(Model):
    """A model of a file. Its estimator's labels are positions in `classes`."""

    classes: tuple[str, ...]  # in the user's spelling
    layout: dict[str, Any]  # how the training file was read

    @property
    def classes_(self) -> np.ndarray:
        """The labels of the columns of `predict_proba`. A class with no weight in training has none."""
        return self._labels[self.estimator.classes_]

    @property
    def fitted_classes(self) -> list[str]:
        """The same in the user's spelling."""
        return [self.classes[at] for at in self.estimator.classes_]

    def predict(self, X: Any) -> np.ndarray:
        """Labels of the training file's type: integers, floats, truth values or text."""
        return self._labels[super().predict(X)]

    def predict_spellings(self, X: Any) -> list[str]:
        return [self.classes[at] for at in super().predict(X)]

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
