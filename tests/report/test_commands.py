"""The examples of docs/reports.md and verdicts.md, through the real commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from svmbench.cli import main

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_run_compare_and_publish(svmbench, tmp_path):
    (tmp_path / "study.yaml").write_text(example("verdicts.md", "yaml"))
    script = f'svmbench() {{ "{sys.executable}" -m svmbench "$@"; }}\n{example("reports.md", "sh")}'
    variables = os.environ | {"SVMBENCH_DATA": str(tmp_path / "cache")}
    check = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
    )
    assert check.returncode == 0, check.stderr
    assert "## No regression" in check.stdout

    result = svmbench("report", "results/study", "--publish", "published/study")
    assert result.returncode == 0, result.stderr
    assert "## Accuracy" in result.stdout
    published = contents(tmp_path / "published" / "study")
    tables = [
        f"{name}.{kind}"
        for name in ("accuracy", "timing", "data", "statistics")
        for kind in ("csv", "md", "tex")
    ]
    figures = [
        f"figures/{name}.svg" for name in ("tradeoff", "grid-moons", "sensitivity-moons", "boundaries-moons")
    ]
    assert set(published) == {*tables, *figures, "summary.csv", "claims.md", "report.html"}
    assert b"not testable here" in published["claims.md"]
    assert b"unknown on 1 (a9a: not in this run)" in published["claims.md"]
    # The same records give the same bytes, so publishing again changes no committed file.
    folder = tmp_path / "results" / "study"
    assert CliRunner().invoke(main, ["report", str(folder)]).exit_code == 0
    assert published.items() <= contents(folder).items()

    def rebuild(*options):
        return CliRunner().invoke(main, ["report", str(folder), *options])

    assert rebuild("--control", "KERNEL", "--sensitivity", "gamma").exit_code == 0
    assert [path.name for path in folder.glob("figures/[gs]*")] == ["sensitivity-moons.svg"]
    assert "Did you mean `kernel`" in rebuild("--control", "kernal").stderr
    assert "Did you mean `gamma`" in rebuild("--sensitivity", "C,gama").stderr
    assert "one parameter or two" in rebuild("--sensitivity", "C,gamma,C").stderr

    blocked = CliRunner().invoke(
        main, ["report", str(folder), "--publish", str(folder / "summary.csv" / "x")]
    )
    assert (blocked.exit_code, "cannot write to" in blocked.stderr) == (2, True)


def test_a_folder_without_a_run_is_refused(svmbench, tmp_path):
    result = svmbench("report", tmp_path, "--publish", "out")
    assert result.returncode == 2
    assert "holds no run" in result.stderr
    assert not (tmp_path / "out").exists()
