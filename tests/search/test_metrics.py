import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from svmbench.search.metrics import Truth


@given(st.integers(0, 999), st.integers(2, 4), st.booleans(), st.booleans())
def test_agrees_with_scikit_learn(seed, count, weighted, constant):
    random = np.random.default_rng(seed)
    classes = np.array(["a", "b", "c", "d"][:count])
    y = np.r_[classes, random.choice(classes, 30)]
    predictions = random.choice(classes[:1] if constant else classes, len(y))
    decisions = random.integers(0, 5, (len(y), count)).astype(float)
    weights = random.uniform(0.1, 3, len(y)) if weighted else None
    areas = [
        metrics.roc_auc_score(y == label, values, sample_weight=weights)
        for label, values in zip(classes, decisions.T, strict=True)
    ]
    average = {"pos_label": "b"} if count == 2 else {"average": "macro"}
    expected = {
        "accuracy": metrics.accuracy_score(y, predictions, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predictions, sample_weight=weights),
        "f1": metrics.f1_score(y, predictions, sample_weight=weights, **average),
        "mcc": 0 if constant else metrics.matthews_corrcoef(y, predictions, sample_weight=weights),
        "roc_auc": areas[1] if count == 2 else np.mean(areas),
    }
    truth = Truth(y, classes, weights)
    for metric, value in expected.items():
        score = truth.score(metric, predictions, decisions[:, 1] if count == 2 else decisions)
        assert score == pytest.approx(value, abs=1e-9), metric


def test_roc_auc_is_undefined_on_one_class_or_without_decisions():
    both, ones = np.array([0, 1]), np.array([1, 1])
    assert Truth(ones, both).score("roc_auc", ones, np.array([0.2, 0.5])) is None
    assert Truth(both, both).score("roc_auc", ones, None) is None


def test_a_class_that_the_model_never_saw_counts_as_wrong():
    truth = Truth(np.array([0, 1, 2, 2]), np.array([0, 2]))
    assert truth.score("accuracy", np.array([0, 0, 2, 2]), None) == 0.75
