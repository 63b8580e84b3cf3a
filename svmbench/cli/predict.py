import csv
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from svmbench.cli.own_files import FILE, check_writable, read_options, writing
from svmbench.errors import InputError
from svmbench.files import replacing

if TYPE_CHECKING:
    from svmbench.model_files.tuned import TunedModel


@click.command()
@click.argument("model", type=FILE)
@click.argument("file", type=FILE)
@click.option("-o", "--output", type=FILE, metavar="CSV", help="[default: standard output]")
@click.option("--decisions", is_flag=True, help="Add decision values.")
@click.option("--probabilities", is_flag=True, help="Add probabilities; needs `tune --probability`.")
@click.option("--separator", help="A character, or tab or space.  [default: from the file]")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.  [default: from the file]")
@click.option("--skip", type=click.IntRange(0), help="Lines above the table.  [default: from the file]")
@click.option("--encoding", help="[default: that of the training file]")
def predict(
    model: Path, file: Path, output: Path | None, decisions: bool, probabilities: bool, **reading: Any
) -> None:
    """Label each row of a file with a model from `tune`.

    The output is a CSV with one row for each row of FILE. If FILE has labels, the accuracy is printed too.
    """
    if output:
        check_writable(output, model, file)
    read_options(reading)

    from svmbench.data.readers.files import read_like
    from svmbench.model_files.tuned import load_tuned

    tuned = load_tuned(model)
    if probabilities and not getattr(tuned.estimator, "probability", False):
        raise InputError(f"{model}: this model gives no probabilities: tune it with --probability")
    known = dict(zip(tuned.layout.get("text", ()), tuned.preprocessor.categories, strict=True))
    rows = read_like(file, tuned.layout, known, **reading)
    for remark in rows.remarks:
        click.echo(remark, err=True)
    columns = _columns(tuned, rows.X, decisions, probabilities)
    if output:
        with (
            writing(output),
            replacing(output) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as stream,
        ):
            _write(stream, columns)
    else:
        _write(sys.stdout, columns)
    if rows.y is not None:
        classes = tuned.layout["classes"]
        right = sum(classes[y] == label for y, label in zip(rows.y, columns["prediction"], strict=True))
        click.echo(f"Accuracy: {right / len(rows.y):.2%} ({right:,} of {len(rows.y):,} rows)", err=True)
    elif rows.note:
        click.echo(f"Not scored: {rows.note}", err=True)


def _columns(model: "TunedModel", X: Any, decisions: bool, probabilities: bool) -> dict[str, list[Any]]:
    def by_class(prefix: str, values: Any) -> dict[str, list[float]]:
        if values.ndim == 1:
            return {prefix: values.tolist()}
        return dict(
            zip([f"{prefix}_{name}" for name in model.fitted_classes], values.T.tolist(), strict=True)
        )

    columns: dict[str, list[Any]] = {"prediction": model.predict_spellings(X)}
    if decisions:
        columns |= by_class("decision", model.decision_function(X))
    if probabilities:
        # A class with no weight in training was not fitted.
        columns |= {f"probability_{name}": [0.0] * X.shape[0] for name in model.classes}
        columns |= by_class("probability", model.predict_proba(X))
    return columns


def _write(stream: TextIO, columns: dict[str, list[Any]]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
