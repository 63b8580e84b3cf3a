"""What stands between the user's rows and an estimator: no more than that estimator needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from svmbench.data.sample import comparable, is_table, numeric_part, text_columns
from svmbench.search.preprocessing import Preprocessor, Scale, is_narrow, learns_nothing


class Untouched:
    """For an estimator that prepares its own rows."""

    def transform(self, X: Any) -> Any:
        return X


@dataclass(frozen=True)
class KeepingGaps:
    """For an estimator that takes NaN: preprocessing, with every missing number left missing."""

    preprocessor: Preprocessor

    def transform(self, X: Any) -> Any:
        features = self.preprocessor.transform(X)
        if sparse.issparse(X):
            return features
        if columns := self.preprocessor.columns:
            X = X[list(columns)] if is_table(X) else X
        missing = np.isnan(numeric_part(X, self.preprocessor.text))
        if missing.any():
            features = features.toarray() if sparse.issparse(features) else features.copy()
            features[:, : missing.shape[1]][missing] = np.nan
        return features


@dataclass(frozen=True)
class ScalingOnly:
    """For a Pipeline whose user asks for a scaling: text, missing values and a frame's labels stay."""

    numbers: KeepingGaps
    text: tuple[int, ...]
    columns: list[Any] | None

    @classmethod
    def fit(cls, X: Any, scale: Scale) -> "ScalingOnly":
        rows = comparable(X)
        text = text_columns(rows)
        columns = list(X.columns) if is_table(X) else None
        return cls(KeepingGaps(Preprocessor.fit(numeric_part(rows, text), scale)), text, columns)

    def transform(self, X: Any) -> Any:
        if self.columns and is_table(X) and list(X.columns) != self.columns:
            X = X[self.columns]
        rows = comparable(X)
        numeric = [j for j in range(rows.shape[1]) if j not in self.text] if is_table(rows) else None
        if numeric == []:
            return X
        scaled = self.numbers.transform(numeric_part(rows, self.text))
        if numeric is None or not (self.text or is_table(X)):
            return scaled
        frame = (X if is_table(X) else rows).copy()
        frame.isetitem(numeric, scaled)
        return frame if is_table(X) else frame.to_numpy()


Intake = Preprocessor | KeepingGaps | ScalingOnly | Untouched


def prepares_rows(estimator: Any) -> bool:
    """Whether this is a Pipeline or holds one, or was told which of the user's columns are categories."""
    is_estimator = hasattr(estimator, "get_params") and not isinstance(estimator, type)
    params = estimator.get_params() if is_estimator else {}
    names_columns = not isinstance(params.get("categorical_features"), str | None)
    return names_columns or any(isinstance(part, Pipeline) for part in (estimator, *params.values()))


def fit_intake(estimator: Any, X: Any, scale: Scale) -> Intake:
    if prepares_rows(estimator):
        return Untouched() if scale == "none" else ScalingOnly.fit(X, scale)
    preprocessor = Preprocessor.fit(X, scale)
    return KeepingGaps(preprocessor) if get_tags(estimator).input_tags.allow_nan else preprocessor


def needs_no_intake(estimator: Any, X: Any, scale: Scale) -> bool:
    return scale == "none" if prepares_rows(estimator) else learns_nothing(X, scale)


def takes_as_it_is(estimator: Any, X: Any, scale: Scale) -> bool:
    """Whether the estimator can be fitted on X with nothing in between."""
    if scale != "none" or prepares_rows(estimator):
        return scale == "none"
    takes = get_tags(estimator).input_tags
    if text_columns(X) or (sparse.issparse(X) and not takes.sparse):
        return False
    return takes.allow_nan or learns_nothing(X, scale)


def is_pairwise(estimator: Any) -> bool:
    """Whether it takes a kernel matrix, whose columns are the training rows."""
    return get_tags(estimator).input_tags.pairwise


def acceptable(estimator: Any, X: Any) -> Any:
    """X in a storage that the estimator takes. A Pipeline gets the storage that its user chose."""
    return X if prepares_rows(estimator) else dense_if_needed(estimator, X)


def dense_if_needed(estimator: Any, X: Any) -> Any:
    """X, made dense for an estimator that does not declare sparse input, if that is affordable."""
    if sparse.issparse(X) and not get_tags(estimator).input_tags.sparse and is_narrow(X):
        return X.toarray()
    return X
