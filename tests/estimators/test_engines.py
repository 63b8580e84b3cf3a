import re
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel, rbf_kernel
from sklearn.svm import SVC, LinearSVC

from svmbench import GaussSVM, KernelSVM, LinearSVM, PegasosSVM, Poly2SVM
from svmbench.errors import InputError
from svmbench.estimators.training import weights
from tests.oracles import assert_certified, gauss_map, hinge_objective, kernel_optimum, overlapping

X, Y = overlapping(200, 6, zeros=0.3)
UNSEEN, _ = overlapping(100, 6, seed=1, zeros=0.3)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "native",
    [
        LinearSVM(C=0.1),
        LinearSVM(C=0.1, bias=False, class_weight={1: 3}),
        Poly2SVM(gamma=0.1, C=0.2),
        Poly2SVM(gamma=0.1, C=0.2, solver="smo"),
        GaussSVM(gamma=0.1, solver="dcd"),
        GaussSVM(gamma=0.1, order=3, solver="smo"),
        GaussSVM(gamma=0.1, order=3),
        KernelSVM(gamma=0.2, C=4, class_weight="balanced"),
        KernelSVM(kernel="linear"),
        KernelSVM(kernel="poly", gamma=0.2, coef0=1),
        KernelSVM(kernel="sigmoid", gamma=0.01),
    ],
    ids=repr,
)
def test_decisions_agree_with_the_official_engine(native, store):
    ours = clone(native).set_params(tol=1e-6).fit(store(X), Y)
    theirs = clone(native).set_params(engine="official").fit(store(X), Y)
    assert theirs.converged_
    assert theirs.n_iter_ > 0
    # LIBLINEAR stops at a tolerance of 0.1 on the margins, and LIBSVM at 0.001.
    allowed = 0.01 if isinstance(native, KernelSVM) else 0.15
    assert ours.decision_function(store(UNSEEN)) == pytest.approx(
        theirs.decision_function(UNSEEN), abs=allowed
    )


def test_liblinear_at_its_cap_is_not_converged():
    with pytest.warns(ConvergenceWarning):
        fitted = LinearSVM(C=1e4, engine="official").fit(X, Y)
    assert (fitted.converged_, fitted.n_iter_) == (False, 300)
    passes, converged = LinearSVM(C=10).count_passes(X, Y)
    assert converged
    assert passes > 300


@pytest.mark.parametrize(
    ("kernel", "matrix"),
    [
        ("laplacian", lambda A, B: laplacian_kernel(A, B, gamma=0.2)),
        ("rbf(gamma=1) + 0.5 * linear", lambda A, B: rbf_kernel(A, B, gamma=1) + A @ B.T / 2),
        (
            "rbf * poly(degree=2, coef0=1)",
            lambda A, B: rbf_kernel(A, B, 0.2) * polynomial_kernel(A, B, 2, 0.2),
        ),
        (lambda A, B: (A @ B.T + 2) ** 2, lambda A, B: (A @ B.T + 2) ** 2),
    ],
)
@pytest.mark.parametrize("store", [np.asarray, lambda X: sparse.csr_array(np.pad(X, [(0, 0), (0, 30)]))])
def test_other_kernels_against_their_precomputed_matrix(kernel, matrix, store):
    ours = KernelSVM(kernel=kernel, gamma=0.2, tol=1e-7).fit(store(X), Y)
    peer = SVC(kernel="precomputed", tol=1e-6).fit(matrix(X, X), Y)
    expected = peer.decision_function(matrix(UNSEEN, X))
    assert ours.decision_function(store(UNSEEN)) == pytest.approx(expected, abs=0.01)
    support, beta = (
        sparse.csr_array(ours.support_vectors_).toarray()[:, :6],
        sparse.csr_array(ours.dual_coef_).toarray()[0],
    )
    objective = hinge_objective(
        beta @ matrix(support, support) @ beta, ours.decision_function(store(X)), Y, 1
    )
    assert_certified(objective, kernel_optimum(matrix(X, X), Y, np.ones(len(Y))), ours.gap_)


@pytest.mark.parametrize(
    "kernel",
    ["rbff", "rbf - linear", "__import__('os')", "rbf(C=1)", "rbf(gamma=-1)", "rbf(gamma='scale')", ""],
)
def test_a_wrong_kernel_is_named(kernel):
    with pytest.raises(InputError, match="is not one of"):
        KernelSVM(kernel=kernel).fit(X, Y)


@pytest.mark.parametrize(
    "estimator",
    [
        KernelSVM(kernel="linear", C=1000),
        KernelSVM(kernel="sigmoid", gamma=5, coef0=-2, C=1000),
        LinearSVM(C=1000),
    ],
    ids=repr,
)
def test_hopeless_conditioning_and_indefinite_kernels_end(estimator):
    for rows, labels in [(np.array([[1.0], [1000], [2000], [3001]]), [1, -1, 1, -1]), (X, Y)]:
        fitted = clone(estimator).fit(rows, labels)
        assert np.isfinite(fitted.decision_function(rows)).all()
        assert fitted.converged_


@pytest.mark.parametrize("solver", ["dcd", "newton", "smo"])
def test_an_underflowing_map_keeps_its_signs(solver):
    # On a sphere the factor is one constant, here e^−3200. Every α is then C, and w is Σ yᵢφ(xᵢ).
    sphere = 10 * X / np.linalg.norm(X, axis=1, keepdims=True)
    fitted = GaussSVM(gamma=32, solver=solver).fit(sphere, Y)
    t = 64 * sphere @ sphere.T
    assert fitted.converged_
    assert (fitted.predict(sphere) == np.sign((1 + t + t**2 / 2) @ Y)).all()


@pytest.mark.parametrize("widest", [weights.WIDEST_MODEL, 1], ids=["weights", "support rows"])
def test_the_monomials_are_the_model(monkeypatch, widest):
    monkeypatch.setattr(weights, "WIDEST_MODEL", widest)
    fitted = GaussSVM(gamma=0.1, order=3).fit(X, Y)
    terms, columns = fitted.monomials(list("abcdef")), dict(zip("abcdef", UNSEEN.T, strict=True))
    polynomial = sum(value * eval(name.replace("^", "**"), columns) for name, value in terms)
    assert polynomial * gauss_map(UNSEEN, 0.1, 0)[:, 0] == pytest.approx(fitted.decision_function(UNSEEN))
    assert fitted.monomials(list("abcdef"), top=4) == terms[:4]


def test_order_two_on_very_wide_rows():
    wide = sparse.random_array((300, 47_236), density=0.001, format="csr", rng=0)
    fitted = Poly2SVM(gamma=1, C=10).fit(wide, np.arange(300) % 2)
    assert fitted.converged_
    assert fitted.score(wide, np.arange(300) % 2) == 1


def test_many_classes_as_libsvm_and_liblinear_do_them():
    flowers, species = load_iris(return_X_y=True)
    ovo = KernelSVM(gamma=0.5, tol=1e-6).fit(flowers, species).decision_function(flowers)
    assert ovo == pytest.approx(
        SVC(gamma=0.5, tol=1e-6).fit(flowers, species).decision_function(flowers), abs=0.01
    )
    ovr = LinearSVM(multiclass="ovr", tol=1e-8).fit(flowers, species)
    peer = LinearSVC(loss="hinge", tol=1e-8, max_iter=10**6).fit(flowers, species)
    assert np.c_[ovr.coef_, ovr.intercept_] == pytest.approx(np.c_[peer.coef_, peer.intercept_], abs=0.01)


def test_probabilities_agree_with_scikit_learns_calibration():
    rows, labels = overlapping(1500, 4)
    ours = KernelSVM(gamma=0.2, probability=True).fit(rows, labels).predict_proba(rows)
    peer = CalibratedClassifierCV(SVC(gamma=0.2), ensemble=False).fit(rows, labels).predict_proba(rows)
    assert ours == pytest.approx(peer, abs=0.02)


def test_quick_predictions_have_the_exact_signs():
    rows, labels = overlapping(3000, 5)
    fitted = KernelSVM(gamma=0.5, C=100).fit(rows, labels)
    exact = rbf_kernel(rows, fitted.support_vectors_, gamma=0.5) @ fitted.dual_coef_[0] + fitted.intercept_
    assert len(fitted.support_vectors_) > 512
    assert (fitted.predict(rows) == np.sign(exact)).all()
    assert fitted.decision_function(rows) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize(
    "estimator", [LinearSVM(), Poly2SVM(gamma=1, solver="smo"), KernelSVM(gamma=1)], ids=repr
)
def test_values_that_overflow_are_refused(estimator):
    with pytest.raises(InputError, match="scale them"):
        estimator.fit(X * 1e160, Y)


def test_a_kernel_beyond_float32s_range_is_kept_in_float64():
    rows, _ = overlapping(1100, 3)
    labels = rows[:, 0] > 0
    rows[:, 0] += 2 * labels - 1
    fitted = KernelSVM(kernel="poly", gamma=1).fit(rows * 1e8, labels)
    assert fitted.score(rows * 1e8, labels) == 1


def test_against_the_rest_a_class_that_no_plane_parts_keeps_its_rank():
    rows = np.random.default_rng(0).normal(size=(900, 2))
    labels = np.digitize(rows[:, 0] + rows[:, 1] / 3, [-1, -0.4, 0.1, 0.6, 1.2])
    ours, exact = (LinearSVM(multiclass="ovr", C=64, tol=tol).fit(rows, labels) for tol in (1e-3, 1e-8))
    inner = ours.decision_function(rows)[:, 1:-1]
    assert inner == pytest.approx(exact.decision_function(rows)[:, 1:-1], abs=1e-3)
    ((swept,),) = ours.sweep(rows, labels, [(np.arange(900), np.arange(900))], [{}], ranked=False)
    assert np.mean(swept.predictions == exact.predict(rows)) > 0.99


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs" / "methods.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, names := {})
    assert names["model"].score(names["X"], names["y"]) > 0.99


@pytest.mark.parametrize("kind", [LinearSVM, PegasosSVM])
def test_planes_of_pairs_never_pass_for_planes_of_classes(kind):
    flowers, species = load_iris(return_X_y=True)
    flowers = flowers - flowers.mean(axis=0)
    pairs, classes = (kind(multiclass=scheme).fit(flowers, species) for scheme in ("ovo", "ovr"))
    with pytest.raises(AttributeError, match=r"pairs.*machine_coef_"):
        _ = pairs.coef_
    later_wins = flowers @ pairs.machine_coef_.T + pairs.machine_intercept_ > 0
    assert not later_wins[species == 0, :2].any()
    assert later_wins[species == 2, 1].all()
    assert flowers @ classes.coef_.T + classes.intercept_ == pytest.approx(classes.decision_function(flowers))
