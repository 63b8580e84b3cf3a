import csv
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_results_table_is_the_published_one():
    summary = (ROOT / "results/published/gauss2/summary.csv").read_text("utf-8").splitlines()
    published = {(row["dataset"], row["method"]): row["accuracy"] for row in csv.DictReader(summary)}
    readme = (ROOT / "README.md").read_text("utf-8")
    for name in ("a9a", "ijcnn1", "mnist38", "covtype"):
        shown = re.findall(r"\| (\d+\.\d+)", re.search(rf"^\| {name} .*", readme, re.MULTILINE)[0])
        methods = ("linear", "poly2", "gauss2", "kernel")
        assert shown == [f"{float(published[name, method]):.2f}" for method in methods]
