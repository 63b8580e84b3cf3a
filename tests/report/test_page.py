import html
import math
import re
import shutil
import subprocess
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest

from svmbench.report.figures.taylor import kernel_error
from svmbench.report.page import write_report
from svmbench.report.tables import write_tables
from svmbench.results.records import Official, Status
from tests.report.runs import CROSS, answers, outcome, read_csv, run_of, searched, surface

SETS = ["../x", "[50%_x]"]
LABELS = {"gauss2": "<b>", "=1+1": "=1+1", "a|b": "a|b", "maths": r"$\nosuch$"}
AWKWARD = [*SETS, *LABELS.values()]


def figure_names(folder):
    return sorted(path.stem.split("-")[0] for path in (folder / "figures").iterdir())


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A report with every kind of table and figure, and awkward text in every place."""
    refit = Official(status="not_converged", accuracy=80, train_seconds=2, iterations=300, note="~#&^{ γ ≥")
    common = {"predictions": answers([True, False]), "notes": ["<b> \\input{x}\n| a"], "official": refit}
    outcomes = [outcome(name, method, 80 + n, **common) for name in SETS for n, method in enumerate(LABELS)]
    outcomes[0] = outcome(SETS[0], "gauss2", 80, **common, **searched(), surface=surface(CROSS))
    claim = {"says": "<b> leads.", "datasets": SETS, "of": ["gauss2"], "against": ["a|b"], "above": 0}
    published = {"source": "<b>", "method": "a|b", "note": "50%", "accuracy": {SETS[0]: 1}}
    run = run_of(
        outcomes,
        classes=["=1+1", "$x$"],
        labels=LABELS,
        claims=[claim],
        published=[published],
        control="maths",
    )
    run.manifest.name = "50% {of} #1"
    folder = tmp_path_factory.mktemp("report") / "out"
    write_tables(run, folder)
    write_report(run, folder)
    return folder


def test_every_kind_of_figure_is_drawn_inside_the_folder(report):
    assert figure_names(report) == ["boundaries", "grid", "passes", "ranks", "taylor", "tradeoff"]
    assert [path.name for path in report.parent.iterdir()] == ["out"]
    assert len(list(report.rglob("*.svg"))) == 6


def test_names_stay_text_in_figures(report):
    def words(name):
        (path,) = (report / "figures").glob(f"{name}*")
        return "\n".join(ElementTree.parse(path).getroot().itertext())

    assert all(text in words("tradeoff") for text in AWKWARD)
    assert all(label in words("ranks") for label in LABELS.values())
    assert "class $x$" in words("boundaries")


def test_the_page_is_whole_self_contained_and_escaped(report):
    page = (report / "report.html").read_text(encoding="utf-8")
    assert all(html.escape(text) in page for text in AWKWARD)
    assert "<b>" not in page
    targets = re.findall('(?:src|href)="([^"]*)', page)
    assert sum(target.startswith("data:image/svg+xml") for target in targets) == 6
    assert all(target.startswith("data:") or f'id="{target[1:]}"' in page for target in targets)
    assert all(words in page for words in ("not held", "Friedman", "McNemar", "Test CPU", "numpy", "folds"))


def test_claims_come_with_their_numbers(report):
    claims = (report / "claims.md").read_text(encoding="utf-8")
    assert all(words in claims for words in ("**not held**", "80.00 − 82.00", "-2.00", "missed on 2"))


def test_no_csv_field_is_a_formula_and_no_markdown_holds_a_tag(report):
    for path in report.glob("*.csv"):
        fields = [field for row in read_csv(path) for pair in row.items() for field in pair]
        assert not [field for field in fields if field.startswith("=")], path
    assert not [path for path in report.glob("*.md") if "<b>" in path.read_text(encoding="utf-8")]


def test_each_latex_table_has_its_own_safe_label(report):
    floats = "".join(path.read_text(encoding="utf-8") for path in report.glob("*.tex"))
    labels = re.findall(r"\\label\{(.*)\}", floats)
    assert len(set(labels)) == len(labels) == floats.count(r"\begin{table}")
    assert all(re.fullmatch("tab:[a-z0-9_-]+:[a-z0-9.-]+", label) for label in labels)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(report, tmp_path):
    inputs = "".join(path.read_text(encoding="utf-8") for path in report.glob("*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{inputs}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout


def test_a_run_without_scores_has_a_report_and_loses_only_stale_figures(report, tmp_path):
    shutil.copytree(report, tmp_path, dirs_exist_ok=True)
    (tmp_path / "figures" / "mine.svg").write_text("<svg/>")
    outcomes = [outcome("a", status, status=status) for status in get_args(Status)]
    own_class = outcome("a", "gaussian_bayes", status="failed", official=Official(status="failed"))
    write_report(run_of([*outcomes, own_class], methods={"gaussian_bayes": {"class": "x:Y"}}), tmp_path)
    assert figure_names(tmp_path) == ["mine"]
    assert "no claims" in (tmp_path / "claims.md").read_text()
    assert "0 of 7 results" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")  # older Matplotlibs earn some
def test_a_flat_grid_and_a_constant_model_are_drawn(tmp_path):
    row = outcome("a", "kernel", 50, **searched(), surface=surface({"hull 1": [[0, 0]], "hull 2": []}))
    row.surface.decisions = np.ones_like(row.surface.decisions).tolist()
    for cell in row.cells:
        cell.score = 50
    write_report(run_of([row]), tmp_path)
    assert figure_names(tmp_path) == ["boundaries", "grid", "tradeoff"]


def test_the_taylor_error_is_that_of_the_kernel_formula():
    expected = [1 - math.exp(-0.7) * sum(0.7**k / math.factorial(k) for k in range(m + 1)) for m in (1, 2, 3)]
    assert kernel_error(0.7, np.array([1, 2, 3])) == pytest.approx(expected)
