import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from svmbench import load_model
from svmbench.model_files import tuned

QUICK = ("--methods", "linear", "--folds", 2, "-j", 1, "-o", "m")


@pytest.fixture
def stores():
    """The store decides the label."""
    store = np.arange(40) % 4
    return pd.DataFrame({"store": store, "x": np.arange(40) % 7 / 2, "y": store % 2})


@pytest.fixture
def tune(command):
    def tune(table, *options):
        table.to_csv("train.csv", index=False)
        return command("tune", "train.csv", *QUICK, *options)

    return tune


@pytest.fixture
def predict(command):
    def predict(table, *options):
        table.to_csv("new.csv", index=False)
        return command("predict", "m", "new.csv", *options)

    return predict


def test_codes_are_known_as_floats_and_new_ones_are_counted(stores, tune, predict):
    tune(stores, "--text", "store")
    clean = predict(stores, "--decisions")
    assert clean.stderr == "Accuracy: 100.00% (40 of 40 rows)\n"
    assert predict(stores.astype(float), "--decisions").output == clean.output

    assert "all 40 rows lack a value in column 'x'" in predict(stores.assign(x=None)).stderr
    later = stores.assign(store=stores.store + 3)
    batch = predict(later, "--decisions")
    assert "column 'store': 30 of 40 rows have a new category" in batch.stderr
    alone = predict(later[1:2], "--decisions")
    assert float(alone.stdout.split(",")[-1]) == pytest.approx(
        pd.read_csv(io.StringIO(batch.stdout)).decision[1]
    )
    refused = predict(stores.assign(store=stores.store + 10))
    assert (refused.exit_code, refused.stdout) == (
        2,
        "",
    ) and "column 'store': none of its 40" in refused.stderr


def test_keep_holds_spellings_apart(stores, tune, predict):
    genes = stores.assign(store=stores.store.map(dict(enumerate(["AA", "Aa", "aa", "aA"]))))
    assert "If they differ, name the column in `keep`" in tune(genes).output
    assert load_model("m").preprocessor.categories == (("AA",),)
    assert "one category" not in tune(genes, "--keep", "store").output
    assert "100.00%" in predict(genes).stderr


@pytest.mark.parametrize(
    ("labels", "kind"),
    [(["-1", "+1"], "i"), (["0.5", "2.0"], "f"), (["FALSE", "TRUE"], "b"), (["1", "a"], "O")],
)
def test_python_gets_the_labels_type_and_the_command_their_spelling(stores, tune, predict, labels, kind):
    table = stores.assign(y=np.array(labels)[stores.y])
    tune(table, "--text", "store")
    rows = pd.read_csv("train.csv")
    answers = load_model("m").predict(rows)
    assert answers.dtype.kind == kind and (answers == rows.y).all()
    assert predict(table).stdout.split()[1:] == table.y.tolist()


@pytest.mark.parametrize("classes", ["pqr", "pqrs"])
def test_a_class_with_no_weight(command, tune, predict, classes):
    y = np.arange(48) % len(classes)
    table = pd.DataFrame(
        {"a": 3 * y + np.arange(48) / 50, "w": 1 * (y != 1), "y": np.array(list(classes))[y]}
    )
    tune(table, "--weight", "w", "--probability")
    answers = pd.read_csv(io.StringIO(predict(table, "--decisions", "--probabilities").stdout))
    assert (answers.prediction == table.y)[y != 1].all()
    probabilities = answers.filter(like="probability_")
    assert list(probabilities) == [f"probability_{name}" for name in classes]
    assert (probabilities.idxmax(axis=1) == "probability_" + table.y)[y != 1].all()
    assert not answers.probability_q.any() and "decision_q" not in answers
    assert load_model("m").classes_.tolist() == list(classes.replace("q", ""))
    listed = command("coefficients", "m").stdout
    assert "'r' (+) against 'p' (-)" in listed and "'q'" not in listed


def test_free_text_gets_advice_that_works(tune):
    table = pd.DataFrame({"text": [f"note {n} here" for n in range(200)], "y": np.arange(200) % 2})
    for options in ((), ("--keep", "text")):
        result = tune(table, *options)
        assert result.exit_code == 2 and "Free text must be made numbers" in result.stderr
        assert "keep" not in result.stderr and not Path("m").exists()
    dated = table.assign(text=["2024-01-01", "2024-01-02"] * 100)
    assert "Name 'text' in `keep`" in tune(dated).stderr
    assert tune(dated, "--keep", "text").exit_code == 0


def test_the_output_is_exact_and_quoted_across_batches(stores, tune, predict, monkeypatch):
    table = stores.assign(y=np.array(["a,b", 'say "c"'])[stores.y])
    tune(table, "--text", "store", "--probability")
    monkeypatch.setattr(tuned, "BATCH", 1)
    rows = table.sample(10_500, replace=True, random_state=0)
    printed = predict(rows, "--decisions", "--probabilities").stdout
    answers = pd.read_csv(io.StringIO(printed), dtype=str)
    model = load_model("m")
    assert list(answers) == ["prediction", "decision", "probability_a,b", 'probability_say "c"']
    assert answers.prediction.tolist() == rows.y.tolist()
    expected = np.column_stack([model.decision_function(rows), model.predict_proba(rows)])
    np.testing.assert_allclose(answers.iloc[:, 1:].astype(float), expected, rtol=1e-14)


def test_a_bad_reading_option_is_named(stores, predict):
    refused = predict(stores, "--encoding", "nonsense")
    assert refused.exit_code == 2 and "--encoding: unknown encoding" in refused.stderr


def test_columns_are_copied_as_the_file_spells_them(stores, tune, predict, command):
    tune(stores)
    cells = ["007", "12345678901234567890123", "NA", "", "1.50", 'a,"b"', "two\nlines", "=1+1"]
    new = stores[:8].assign(ref=cells, x=[f"{x:.3f}" for x in stores.x[:8]], decision=1)
    answers = predict(new, "--copy", "ref", "--copy", "x", "--decisions")
    output = pd.read_csv(io.StringIO(answers.stdout), dtype=str, na_filter=False)
    assert list(output) == ["ref", "x", "prediction", "decision"]
    assert output.ref.tolist() == cells and output.x.tolist() == new.x.tolist()
    Path("new.csv").write_text("Title\n\nref;store;x\n01;0;1,50\n;;\n# note\n02;1;2\n")
    lines = command("predict", "m", "new.csv", "--copy", "ref,x").stdout.splitlines()
    assert [line[:-2] for line in lines[1:]] == ['01,"1,50"', "02,2"]

    assert "no column 'reff'. Did you mean 'ref'?" in predict(new, "--copy", "reff").stderr
    assert "its own column 'decision'" in predict(new, "--copy", "decision", "--decisions").stderr
    old = Path(__file__).with_name("version1")
    refused = command("predict", old / "linear.model", old / "rows.svm", "--copy", "1")
    assert refused.exit_code == 2 and "LIBSVM text" in refused.stderr
