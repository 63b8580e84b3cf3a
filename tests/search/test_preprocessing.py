import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from svmbench.errors import InputError
from svmbench.search.preprocessing import MOST_CATEGORIES, Preprocessor, learns_nothing


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize(
    ("scale", "scaler"), [("none", "passthrough"), ("minmax", MinMaxScaler()), ("standard", StandardScaler())]
)
def test_agrees_with_scikit_learn_however_the_rows_are_stored(store, scale, scaler):
    random = np.random.default_rng(0)
    X = random.normal(3, 50, (60, 5)) * random.choice([0, 1, np.nan], (60, 5), p=[0.4, 0.5, 0.1])
    X[:40, 2] = 0.1
    result = Preprocessor.fit(store(X[:40]), scale).transform(store(X[40:]))
    expected = make_pipeline(SimpleImputer(), scaler).fit(X[:40]).transform(X[40:])
    np.testing.assert_allclose(sparse.csr_array(result).toarray(), expected, atol=1e-10)


@pytest.mark.parametrize("scale", ["minmax", "standard"])
def test_wide_sparse_rows_stay_sparse(scale):
    X = sparse.random_array((200, 50_000), density=1e-3, format="csr", rng=0)
    X.data -= 0.5
    result = Preprocessor.fit(X, scale).transform(X)
    assert result.nnz == X.nnz
    columns = result[:, X.indices[:20]].toarray()
    np.testing.assert_allclose(columns.std(axis=0) if scale == "standard" else np.ptp(columns, axis=0), 1)


def test_extreme_and_empty_columns_stay_finite():
    X = np.array([[1e200, np.nan, 1e-200], [-1e200, np.nan, 3e-200]])
    np.testing.assert_allclose(Preprocessor.fit(X, "standard").transform(X), [[1, 0, -1], [-1, 0, 1]])


def test_text_is_coded_by_the_training_rows_and_columns_are_matched_by_name():
    train = pd.DataFrame({"town": ["b", "a", None], "age": [1.0, 3.0, np.nan]})
    fitted = Preprocessor.fit(train, "minmax")
    assert fitted.feature_names(["town", "age"]) == ["age", "town=", "town=a", "town=b"]
    later = pd.DataFrame({"age": [np.nan, 5.0, 1.0], "town": ["b", "new", None]})
    assert fitted.transform(later).tolist() == [[0.5, 0, 0, 1], [2, 0, 0, 0], [0, 1, 0, 0]]
    assert fitted.transform(later.iloc[1:2]).tolist() == [[2, 0, 0, 0]]
    with pytest.raises(InputError, match="age"):
        fitted.transform(later[["town"]])


def test_very_many_categories_keep_the_frequent_ones_and_stay_sparse():
    words = [f"w{i}" for i in range(3000)]
    table = pd.DataFrame({"word": words * 2 + ["w2999"], "id": [f"id{i}" for i in range(6001)]})
    fitted = Preprocessor.fit(table, "standard")
    assert list(map(len, fitted.categories)) == [MOST_CATEGORIES, 0]
    assert "w2999" in fitted.categories[0]
    assert fitted.transform(table).nnz == 2 * MOST_CATEGORIES + 1


def test_only_complete_unscaled_numbers_need_no_fitting():
    assert learns_nothing(sparse.csr_array(np.eye(2)), "none")
    assert not learns_nothing(np.eye(2), "minmax")
    assert not learns_nothing(np.array([[np.nan]]), "none")
    assert not learns_nothing(pd.DataFrame({"a": ["x"]}), "none")


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("Home owner", " home\u00a0 OWNER"),
        ("Owner", "Ｏｗｎｅｒ"),
        ("Owner", "Owner."),
        ("3", 3.0),
        (3.0, "3"),
        ("3", "3,00"),
        ("007", 7),
        ("1.10", "1,1"),
        ("TRUE", True),
        ("12345678901234567891", "12345678901234567891.0"),
    ],
)
def test_a_category_is_known_in_another_spelling(first, later):
    fitted = Preprocessor.fit(pd.DataFrame({"a": [first, "other"]}), "none")
    expected = fitted.transform(pd.DataFrame({"a": [first]}))
    assert expected.sum() == 1 and (fitted.transform(pd.DataFrame({"a": [later]})) == expected).all()


def test_training_spellings_are_merged_and_distinct_codes_are_not():
    codes = ["007", "7", "1.1", "1.10", "1", "1,000", "12345678901234567891", "12345678901234567892"]
    table = pd.DataFrame({"a": [*codes, "Owner", "Owner", "owner ", "7.0"]})
    fitted = Preprocessor.fit(table, "none")
    assert sorted(fitted.categories[0]) == sorted([*codes, "Owner"])
    assert sorted(fitted.transform(table).sum(axis=0)) == [1] * 7 + [2, 3]
    assert not fitted.transform(pd.DataFrame({"a": ["07", "1.23457E+19"]})).any()
