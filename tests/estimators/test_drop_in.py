"""Code that was written for scikit-learn's SVMs, with ours in their place."""

import inspect
import json
import zipfile

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold, cross_val_predict

from svmbench import KernelSVM, KernelSVR, LinearSVM, LinearSVR, OneClassSVM, load_model, save_model
from svmbench.errors import InputError

X, Y = make_blobs(80, 3, centers=4, cluster_std=3, random_state=0)
X = X / 5 + [0, 1, 2]
K = rbf_kernel(X, gamma=0.5)
PAIRS = [(KernelSVM, svm.SVC), (KernelSVR, svm.SVR), (OneClassSVM, svm.OneClassSVM)]


def values(model, rows):
    return getattr(model, "decision_function", model.predict)(rows)


@pytest.mark.parametrize(("ours", "theirs"), [*PAIRS, (LinearSVM, svm.LinearSVC), (LinearSVR, svm.LinearSVR)])
def test_every_parameter_of_theirs_is_taken(ours, theirs):
    missing = inspect.signature(theirs).parameters.keys() - inspect.signature(ours).parameters.keys()
    assert missing <= {"multi_class"}


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
@pytest.mark.parametrize("settings", [{"gamma": "scale"}, {"gamma": "auto"}, {"kernel": "linear"}], ids=str)
def test_the_attributes_are_theirs(ours, theirs, settings):
    weights = 1 + np.arange(len(Y)) % 3
    fitted, peer = (kind(tol=1e-10, **settings).fit(X, Y, weights) for kind in (ours, theirs))
    assert fitted.support_.tolist() == peer.support_.tolist()
    assert fitted.n_support_.tolist() == peer.n_support_.tolist()
    assert hasattr(fitted, "coef_") == hasattr(peer, "coef_")
    for name in "support_vectors_", "dual_coef_", "intercept_", "coef_":
        assert getattr(fitted, name, 0) == pytest.approx(getattr(peer, name, 0), abs=0.01), name
    assert values(fitted, X) == pytest.approx(values(peer, X), abs=0.01)


def test_scale_counts_every_given_row_once_whether_dense_or_sparse():
    rows, weights = np.r_[X, X[:30]] * (np.r_[X, X[:30]] > 1), np.arange(110) % 3
    for stored in rows, sparse.csr_array(rows):
        fitted = KernelSVM(gamma="scale").fit(stored, np.r_[Y, Y[:30]], weights)
        assert fitted.model_.kernel.gamma == pytest.approx(1 / (3 * rows.var()))
        assert weights[fitted.support_].all()


def test_scale_in_a_model_of_format_1_keeps_its_meaning(tmp_path):
    fitted = KernelSVM().fit(X, Y)
    save_model(fitted, tmp_path / "new")
    with zipfile.ZipFile(tmp_path / "new") as new, zipfile.ZipFile(tmp_path / "old", "w") as old:
        for name in new.namelist():
            content = new.read(name)
            if name.endswith(".json"):
                content = json.dumps(json.loads(content) | {"format_version": 1}).replace("spread", "scale")
            old.writestr(name, content)
    refitted = clone(load_model(tmp_path / "old")).fit(X, Y)
    assert (refitted.decision_function(X) == fitted.decision_function(X)).all()


@pytest.mark.parametrize("break_ties", [False, True])
def test_pairs_and_ties_are_theirs(break_ties):
    rows = np.random.default_rng(0).normal(X.mean(axis=0), 1, (2000, 3))
    settings = {"kernel": "linear", "tol": 1e-10, "break_ties": break_ties}
    fitted, peer = KernelSVM(**settings).fit(X, Y), svm.SVC(**settings).fit(X, Y)
    expected = peer.predict(rows)
    assert (fitted.predict(rows) == expected).all()
    by_pair = [values(model.set_params(decision_function_shape="ovo"), rows) for model in (fitted, peer)]
    assert by_pair[0] == pytest.approx(by_pair[1], abs=1e-3)
    assert (fitted.predict(rows) == expected).all()


@pytest.mark.parametrize("kind", [KernelSVM, KernelSVR, OneClassSVM])
def test_a_precomputed_kernel_gives_the_kernels_answers(kind, tmp_path):
    weights = np.arange(60) % 3
    direct = kind(gamma=0.5, tol=1e-9).fit(X[:60], Y[:60], weights)
    given = kind(kernel="precomputed", tol=1e-9).fit(K[:60, :60], Y[:60], weights)
    save_model(given, tmp_path / "m")
    assert values(load_model(tmp_path / "m"), K[60:, :60]) == pytest.approx(values(direct, X[60:]), abs=1e-3)
    assert given.support_.tolist() == direct.support_.tolist()
    for matrix, cause in (K[:, :60], "square.* 80 x 60"), (np.tril(K), "symmetric"):
        with pytest.raises(InputError, match=cause):
            clone(given).fit(matrix, Y)
    with pytest.raises(InputError, match=r"expecting 60.*each training row"):
        given.predict(K[:60, 60:])


@pytest.mark.parametrize("kind", [KernelSVM, KernelSVR])
@pytest.mark.parametrize(("rows", "settings"), [(K, {"kernel": "precomputed"}), (X, {"gamma": "scale"})])
def test_a_sweep_is_scikit_learns_cross_validation(kind, rows, settings):
    estimator, splits = kind(tol=1e-9, **settings), list(KFold(3).split(X))
    expected = cross_val_predict(estimator, rows, Y, cv=splits)
    swept = [answer.predictions for (answer,) in estimator.sweep(rows, Y, splits, [{}])]
    assert np.concatenate(swept) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "estimator", [KernelSVM(), KernelSVR(), OneClassSVM(), LinearSVM(solver="dcd"), LinearSVR(dual=False)]
)
def test_max_iter_stops_a_fit_which_says_so(estimator, capsys):
    with pytest.warns(ConvergenceWarning):
        estimator.set_params(max_iter=2, verbose=True).fit(X, Y)
    assert estimator.n_iter_ == 2 and "2 iterations" in capsys.readouterr().out


def test_intercept_scaling_is_theirs():
    settings = {"loss": "hinge", "intercept_scaling": 10, "tol": 1e-8, "max_iter": 10**6, "random_state": 1}
    fitted, peer = (kind(**settings).fit(X, Y == 1) for kind in (LinearSVM, svm.LinearSVC))
    assert fitted.intercept_ == pytest.approx(peer.intercept_, abs=1e-3)
    assert fitted.decision_function(X) == pytest.approx(peer.decision_function(X), abs=1e-3)
    assert dict(fitted.monomials())["1"] == pytest.approx(fitted.intercept_[0])


def test_random_state_deals_the_folds_of_the_probabilities_alone():
    first, again, other = (KernelSVM(probability=True, random_state=seed).fit(X, Y) for seed in (1, 1, 2))
    assert (first.sigmoids_ == again.sigmoids_).all() and (first.sigmoids_ != other.sigmoids_).any()
    assert (first.decision_function(X) == other.decision_function(X)).all()


def test_an_infinite_c_is_the_hard_margin():
    fitted = KernelSVM(kernel="linear", C=np.inf).fit([[0.0], [1], [3], [4]], [0, 0, 1, 1])
    assert fitted.decision_function([[1], [3]]) == pytest.approx([-1, 1], abs=1e-3)


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_sparse_rows_give_sparse_coefficients(ours, theirs):
    fitted, peer = (kind(kernel="linear", tol=1e-10).fit(sparse.csr_array(X), Y) for kind in (ours, theirs))
    for name in "support_vectors_", "dual_coef_", "coef_":
        assert getattr(fitted, name).toarray() == pytest.approx(getattr(peer, name).toarray(), abs=0.01)
