import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from svmbench.search.truth import Answers, Target, Truth


@given(st.integers(0, 999), st.integers(2, 4), st.booleans(), st.booleans())
def test_agrees_with_scikit_learn(seed, count, weighted, constant):
    random = np.random.default_rng(seed)
    classes = np.array(["a", "b", "c", "d"][:count])
    y = np.r_[classes, random.choice(classes, 30)]
    predictions = random.choice(classes[:1] if constant else classes, len(y))
    decisions = random.integers(0, 5, (len(y), count)).astype(float)
    weights = random.uniform(0.1, 3, len(y)) if weighted else None
    chances = random.dirichlet(np.ones(count), len(y))
    areas, precisions = (
        [measure(y == label, decisions[:, k], sample_weight=weights) for k, label in enumerate(classes)]
        for measure in (metrics.roc_auc_score, metrics.average_precision_score)
    )
    average = {"pos_label": "b"} if count == 2 else {"average": "macro"}
    expected = {
        "accuracy": metrics.accuracy_score(y, predictions, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predictions, sample_weight=weights),
        "f1": metrics.f1_score(y, predictions, sample_weight=weights, **average),
        "mcc": 0 if constant else metrics.matthews_corrcoef(y, predictions, sample_weight=weights),
        "roc_auc": areas[1] if count == 2 else np.mean(areas),
        "average_precision": precisions[1] if count == 2 else np.mean(precisions),
        "gmean": metrics.recall_score(y, predictions, sample_weight=weights, average=None).prod()
        ** (1 / count),
        "log_loss": metrics.log_loss(y, chances, sample_weight=weights),
    }
    truth = Truth(y, classes, weights)
    for metric, value in expected.items():
        score = truth.score(
            metric, Answers(predictions, decisions[:, 1] if count == 2 else decisions, chances)
        )
        assert score == pytest.approx(value, abs=1e-9), metric


def test_roc_auc_is_undefined_on_one_class_or_without_decisions():
    both, ones = np.array([0, 1]), np.array([1, 1])
    assert Truth(ones, both).score("roc_auc", Answers(ones, np.array([0.2, 0.5]))) is None
    assert Truth(both, both).score("roc_auc", Answers(ones)) is None


def test_a_class_that_the_model_never_saw_counts_as_wrong():
    truth = Truth(np.array([0, 1, 2, 2]), np.array([0, 2]))
    assert truth.score("accuracy", Answers(np.array([0, 0, 2, 2]))) == 0.75


def test_average_precision_is_that_of_the_class_whose_f1_counts():
    y, values = np.array([0, 1, 0, 1, 1, 1]), np.arange(6.0)
    score = Truth(y, np.arange(2), f1_class=0).score("average_precision", Answers(y, values))
    assert score == pytest.approx(metrics.average_precision_score(y == 0, -values))


def test_errors_agree_with_scikit_learn():
    y, predictions, weights = np.random.default_rng(0).uniform(1, 9, (3, 20))
    measures = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}
    for metric, measure in (measures | {"r2": metrics.r2_score}).items():
        score = Target(y, weights).score(metric, Answers(predictions))
        assert score == pytest.approx(measure(y, predictions, sample_weight=weights))
