import pytest

from svmbench.data.suites import expand, is_suite
from svmbench.errors import InputError


@pytest.fixture
def suite(tmp_path):
    folder = tmp_path / "sets [1]"

    def suite(files, pattern="", **options):
        for name in files.split():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()
        assert is_suite(folder / pattern)
        sources = expand(folder / pattern, **options)
        return [(s.name, s.train.name, *([s.test.name] if s.test else [])) for s in sources]

    return suite


def test_a_folder_gives_its_data_files_in_order(suite):
    files = (
        "set10.csv set2.arff Iris.dat.gz README.md LICENSE iris.names .hidden.csv ~$a.xlsx run.yaml old/a.csv"
    )
    assert suite(files) == [("Iris", "Iris.dat.gz"), ("set2", "set2.arff"), ("set10", "set10.csv")]
    assert suite("", "set*.csv", name="uci") == [("uci-set10", "set10.csv")]


def test_training_and_test_files_make_one_set(suite):
    files = "a9a a9a.t ij.bz2 ij.t.bz2 ij.tr.bz2 ij.val.bz2 m-3.train m-3.test"
    files += " x_TRAIN.arff x_TEST.arff latest.csv"
    assert suite(files) == [
        ("a9a", "a9a", "a9a.t"),
        ("ij", "ij.bz2", "ij.t.bz2"),
        ("latest", "latest.csv"),
        ("m-3", "m-3.train", "m-3.test"),
        ("x", "x_TRAIN.arff", "x_TEST.arff"),
    ]


def test_folds_never_count_as_sets(suite):
    def folds(prefix):
        return " ".join(f"{prefix}-10-{n}{part}.dat" for n in range(1, 11) for part in ("tra", "tst"))

    files = f"iris/iris.dat {folds('iris-10-fold/iris')} {folds('glass-0-1_vs_2/glass-0-1_vs_2')}"
    files += " x/x_fold1_train.csv x/x_fold1_test.csv x/x_fold2_train.csv x/x_fold2_test.csv"
    assert suite(files) == [
        ("glass-0-1_vs_2-10-1", "glass-0-1_vs_2-10-1tra.dat", "glass-0-1_vs_2-10-1tst.dat"),
        ("iris", "iris.dat"),
        ("x_fold1", "x_fold1_train.csv", "x_fold1_test.csv"),
    ]


def test_names_are_unique(suite):
    found = suite("a/x.csv b/x.csv b/y.csv b/y.arff c/train.csv c/test.csv", "**/*")
    assert [name for name, *_ in found] == ["a/x", "b/x", "b/y.arff", "b/y.csv", "c"]


def test_options_are_shared_and_an_empty_suite_is_refused(tmp_path):
    (tmp_path / "README").touch()
    for pattern in (tmp_path, tmp_path / "*.csv", tmp_path / "absent/*"):
        with pytest.raises(InputError, match="no data files"):
            expand(pattern)
    (tmp_path / "a.csv").touch()
    assert expand(tmp_path, target="y")[0].target == "y" and not is_suite(tmp_path / "a.csv")
