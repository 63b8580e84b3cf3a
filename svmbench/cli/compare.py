import math
from pathlib import Path

import click

from svmbench.cli.own_files import EXISTING_FOLDER


def _finite(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    # No score is further than NaN from its baseline: it would switch the check off.
    if value is not None and not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a finite number")
    return value


@click.command()
@click.argument("baseline", metavar="BASELINE_DIR", type=EXISTING_FOLDER)
@click.argument("folder", metavar="DIR", type=EXISTING_FOLDER)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    callback=_finite,
    default=0.5,
    show_default=True,
    metavar="POINTS",
    help="How far a score may fall, and by what percentage an RMSE, MAE or log loss may rise.",
)
@click.option(
    "--time-ratio",
    type=click.FloatRange(min=0, min_open=True),
    callback=_finite,
    metavar="RATIO",
    help="Also fail if a time is more than this many times the baseline's.",
)
def compare(baseline: Path, folder: Path, tolerance: float, time_ratio: float | None) -> None:
    """Check a run against a baseline, for CI.

    Each folder needs only its summary.csv. Exits 1 on a worse score, a missing row or a worse status,
    and 2 if the runs used different data, folds, levels or metrics.
    """
    from svmbench.report.compare import compare_runs

    report = compare_runs(baseline, folder, tolerance, time_ratio)
    click.echo(report.markdown, nl=False)
    if not report.passed:
        raise SystemExit(1)
