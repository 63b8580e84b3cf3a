import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.datasets import load_digits, load_svmlight_file
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from svmbench import KernelSVM, LinearSVM
from svmbench.estimators import platt
from tests.oracles import overlapping


def assert_as_good_as_libsvm(X, y, unseen, truth, **params):
    ours = KernelSVM(probability=True, **params).fit(X, y).predict_proba(unseen)
    theirs = SVC(probability=True, random_state=0, **params).fit(X, y).predict_proba(unseen)
    assert log_loss(truth, ours) < 1.05 * log_loss(truth, theirs)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_many_classes_have_libsvms_log_loss():
    X, y = load_digits(return_X_y=True)
    assert_as_good_as_libsvm(X[::2], y[::2], X[1::2], y[1::2], C=10, gamma=1e-3)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_pendigits_has_libsvms_log_loss(mirror):
    (X, y), (unseen, truth) = (load_svmlight_file(mirror / name) for name in ("pendigits", "pendigits.t"))
    assert_as_good_as_libsvm(X.toarray(), y, unseen.toarray(), truth, C=10, gamma=1e-4)


def test_coupling_recovers_the_probabilities_that_gave_the_pairs():
    p = np.random.default_rng(0).dirichlet(np.ones(5), 20)
    earlier, later = np.triu_indices(5, 1)
    decisions = logit(p[:, later] / (p[:, later] + p[:, earlier]))
    assert platt.coupled(decisions, np.tile([1.0, 0.0], (10, 1)), 5) == pytest.approx(p)


@pytest.mark.parametrize("unit", [1, 1e-40])
def test_a_sigmoid_is_the_logistic_regression(unit):
    random = np.random.default_rng(0)
    x = random.normal(size=5000)
    y = random.random(len(x)) < expit(2 * x - 1)
    oracle = LogisticRegression(C=1e9).fit(x[:, None], y)
    slope, offset = platt.fit_sigmoid(x * unit, y, np.ones(len(x)))
    assert (slope * unit, offset) == pytest.approx((oracle.coef_[0, 0], oracle.intercept_[0]), abs=0.01)


@given(st.integers(0, 999), st.integers(4, 30), st.sampled_from([1e-3, 1, 100]))
def test_a_probability_never_falls_as_its_decision_value_rises(seed, rows, C):
    X, y = np.random.default_rng(seed).normal(size=(rows, 2)), np.arange(rows) % 3 == 0
    model = KernelSVM(C=C, probability=True).fit(X, y)
    rising = model.predict_proba(X)[np.argsort(model.decision_function(X)), 1]
    assert (np.diff(rising) >= -1e-12).all()


def test_classes_far_apart_are_told_apart_at_a_small_c():
    y = np.repeat([0, 1], 6)
    X = np.random.default_rng(0).normal(size=(12, 2)) + 8 * y[:, None]
    assert (KernelSVM(C=0.01, probability=True).fit(X, y).predict_proba(X)[range(12), y] > 0.7).all()


def test_small_weights_are_shares_and_whole_ones_are_copies():
    X, y = overlapping()
    plain = LinearSVM(probability=True, tol=1e-9).fit(X, y).predict_proba(X)
    small = LinearSVM(C=100, probability=True, tol=1e-9).fit(X, y, np.full(len(y), 0.01))
    assert small.predict_proba(X) == pytest.approx(plain, abs=1e-4)
    counts = 1 + np.arange(len(y)) % 3
    weighted = LinearSVM(probability=True).fit(X, y, counts)
    repeated = LinearSVM(probability=True).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.predict_proba(X) == pytest.approx(repeated.predict_proba(X))


@pytest.mark.parametrize("scheme", ["ovo", "ovr"])
def test_a_bag_may_hold_one_row_of_a_class(scheme):
    X, y = overlapping(63, 2)
    y[:3] = 2
    bag = BaggingClassifier(KernelSVM(probability=True, multiclass=scheme), random_state=0).fit(X, y)
    assert bag.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert bag.score(X, y) > 0.7


def test_class_weights_move_the_prediction_and_leave_the_chances_true():
    random = np.random.default_rng(0)
    y = random.random(4000) < 0.05
    X = random.normal(size=(len(y), 2)) + y[:, None]
    model = LinearSVM(class_weight="balanced", probability=True).fit(X, y)
    assert model.predict(X).mean() > 0.2
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.005)
