"""The full report: statistics, verdicts, figures, and one self-contained page that holds them all."""

from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import yaml

from svmbench.files import write_text
from svmbench.report.figures import write_figures
from svmbench.report.formats import to_markdown, write_sheet
from svmbench.report.index import IndexedRun
from svmbench.report.statistics import analyse, statistics_sheet
from svmbench.report.tables import build_sheets
from svmbench.report.text import markdown, spoken
from svmbench.report.verdicts import claim_tables
from svmbench.results.records import Run

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("svmbench.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["base64"] = lambda text: b64encode(text.encode()).decode()


def _facts(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        yield from _facts(value) if isinstance(value, dict) else [(spoken(name), value)]


def write_report(stored: Run, folder: Path) -> None:
    run = IndexedRun(stored)
    folder.mkdir(parents=True, exist_ok=True)
    manifest = stored.manifest
    claims = claim_tables(run)
    verdicts = "\n".join(map(to_markdown, claims)) or "The config states no claims.\n"
    write_text(folder / "claims.md", f"# Claims: {markdown(manifest.name)}\n\n{verdicts}")

    analyses = analyse(run)
    statistics = statistics_sheet(run, analyses)
    write_sheet(statistics, folder / "statistics", manifest.name)

    settings = {key: value for key, value in manifest.config.items() if key not in ("claims", "published")}
    page = _TEMPLATES.get_template("page.html").render(
        manifest=manifest,
        scored=sum(outcome.score is not None for outcome in run.outcomes),
        total=len(run.outcomes),
        claims=claims,
        sheets=build_sheets(run),
        statistics=statistics.tables,
        pictures=write_figures(run, analyses, folder / "figures"),
        machine=_facts(manifest.machine),
        config=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None),
    )
    write_text(folder / "report.html", page)
