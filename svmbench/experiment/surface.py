"""A model's decision values on a mesh over two-feature data, for the report to draw."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmbench.data.sample import Sample, is_table, numeric_part, text_columns
from svmbench.estimators.contract import Drawable
from svmbench.search.model import Model
from svmbench.search.preprocessing import Preprocessor, Scale
from svmbench.search.skew import expanded

RESOLUTION = 100  # points along each side of the mesh
MARGIN = 0.08  # around the rows, as a share of their range
MOST_POINTS = 1000  # rows that are drawn


def surface(model: Model, sample: Sample, scale: Scale) -> dict[str, Any] | None:
    """The fields of a Surface record; None unless there are two numeric features and two classes."""
    if sample.X.shape[1] != 2 or text_columns(sample.X) or len(np.unique(sample.y)) != 2:
        return None
    X = numeric_part(sample.X)
    preprocessor = Preprocessor.fit(X, scale)
    points = X.toarray() if sparse.issparse(X) else X
    points = np.where(np.isnan(points), expanded(preprocessor.fill, preprocessor.knees), points)
    low = points.min(axis=0)
    high = points.max(axis=0)
    margin = MARGIN * np.where(high > low, high - low, 1)
    xs, ys = np.linspace(low - margin, high + margin, RESOLUTION).T
    mesh = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    probes = sparse.csr_array(mesh) if sparse.issparse(X) else mesh
    if is_table(sample.X):
        probes = pd.DataFrame(mesh, columns=sample.X.columns)
    decisions = model.decision_function(probes)
    if decisions is None:
        decisions = model.predict(probes) - 0.5
    drawn = np.random.default_rng(0).permutation(len(points))[:MOST_POINTS]
    outlines = {}
    if isinstance(model.estimator, Drawable):
        for name, line in model.estimator.outlines(model.features(X), sample.y).items():
            unscaled = np.reshape(line, (-1, 2)) * preprocessor.spread + preprocessor.shift
            outlines[name] = np.nan_to_num(expanded(unscaled, preprocessor.knees)).tolist()
    return {
        "xs": xs.tolist(),
        "ys": ys.tolist(),
        "decisions": np.nan_to_num(decisions).reshape(RESOLUTION, RESOLUTION).tolist(),
        "points": points[drawn].tolist(),
        "labels": sample.y[drawn].tolist(),
        "outlines": outlines,
    }
