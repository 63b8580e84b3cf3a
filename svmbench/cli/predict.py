"""`svmbench predict`: apply a model from `tune` to a file."""

import gc
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from svmbench.cli.options import FILE, check_writable, read_options, writing
from svmbench.errors import InputError
from svmbench.files import replacing_text

PIECE = 10_000  # rows that are turned into text at a time; a round number that keeps memory small


@click.command()
@click.argument("model", type=FILE)
@click.argument("file", type=FILE)
@click.option("-o", "--output", type=FILE, metavar="CSV", help="[default: standard output]")
@click.option("--decisions", is_flag=True, help="Add decision values.")
@click.option("--probabilities", is_flag=True, help="Add probabilities; needs `tune --probability`.")
@click.option(
    "--copy", metavar="COLUMN", multiple=True, help="Carry a column into the output; may be repeated."
)
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or by position from 1.")
@click.option("--separator", help="A character, or tab or space.  [default: from the file]")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.  [default: from the file]")
@click.option("--skip", type=click.IntRange(0), help="Lines above the table.  [default: from the file]")
@click.option("--encoding", help="[default: that of the training file]")
def predict(
    model: Path,
    file: Path,
    output: Path | None,
    decisions: bool,
    probabilities: bool,
    copy: tuple[str, ...],
    **reading: Any,
) -> None:
    """Predict each row of a file with a model from `tune`.

    The output is a CSV with one row for each row of FILE. If FILE has targets, they are scored too.
    A novelty detector answers -1 for a novel row and 1 for any other, and adds its decision value.
    """
    if output:
        check_writable(output, model, file)
    read_options(reading)

    # Imports make many objects and no garbage. Searching them, now and at exit, slows a short command.
    gc.disable()
    try:
        from svmbench.data.readers.files import read_like
        from svmbench.model_files.tuned import load_tuned

        tuned = load_tuned(model)
    finally:
        gc.freeze()
        gc.enable()
    if tuned.task == "regression" and (decisions or probabilities):
        option = "--decisions" if decisions else "--probabilities"
        raise InputError(f"{model}: {option} is for classes, and this model is a regression")
    if tuned.task == "novelty" and probabilities:
        raise InputError(f"{model}: a novelty detector gives decision values, and no probabilities")
    if probabilities and not getattr(tuned.estimator, "probability", False):
        raise InputError(f"{model}: this model gives no probabilities: tune it with --probability")
    known = dict(zip(tuned.layout.get("text", ()), tuned.preprocessor.categories, strict=True))
    rows = read_like(file, tuned.layout, known, copy, **reading)
    for remark in rows.remarks:
        click.echo(remark, err=True)
    predicted, numbers = tuned.answers(rows.X, decisions, probabilities)
    if clash := next((name for name in rows.copied if name in ("prediction", *numbers)), None):
        raise InputError(f"--copy: the output has its own column {clash!r}. Rename that column in {file}")
    lines = _csv_lines(rows.copied, tuned.classes, predicted, numbers)
    if output:
        with writing(output), replacing_text(output) as stream:
            stream.writelines(lines)
    else:
        sys.stdout.writelines(lines)
    if tuned.task == "novelty":
        click.echo(_share("Flagged as novel (-1)", predicted < 0), err=True)
    elif rows.y is not None and tuned.classes:
        click.echo(_share("Accuracy", rows.y == predicted), err=True)
    elif rows.y is not None:
        click.echo(_errors(rows.y, predicted), err=True)
    elif rows.note:
        click.echo(f"Not scored: {rows.note}", err=True)


def _share(name: str, marked: Any) -> str:
    return f"{name}: {marked.mean():.2%} ({marked.sum():,} of {len(marked):,} rows)"


def _errors(y: Any, predicted: Any) -> str:
    from svmbench.report.scores import named, spell
    from svmbench.search.metrics import metrics_of
    from svmbench.search.truth import Answers, Target

    scores = {name: Target(y).score(name, Answers(predicted)) for name in metrics_of("regression")}
    parts = [f"{named(name)}: {spell(name, score)}" for name, score in scores.items() if score is not None]
    return f"{'; '.join(parts)} ({len(y):,} rows)"


def _csv_lines(
    copied: Mapping[str, Any], classes: Sequence[str], predicted: Any, numbers: dict[str, Any]
) -> Iterator[str]:
    """The output, in pieces. The `csv` module would take longer to write it than pandas takes to read."""
    import numpy as np
    from pydantic_core import to_json  # the shortest exact digits, as `repr` gives, in a fraction of the time

    def digits(column: Any) -> list[str]:
        return to_json(column.tolist()).decode()[1:-1].split(",")

    yield ",".join(map(_quoted, [*copied, "prediction", *numbers])) + "\n"
    labels = np.array([_quoted(name) for name in classes], object)
    for start in range(0, len(predicted), PIECE):
        rows = slice(start, start + PIECE)
        cells = [digits(column[rows]) for column in numbers.values()]
        spelt = labels[predicted[rows]].tolist() if classes else digits(predicted[rows])
        columns = [*(map(_quoted, column[rows]) for column in copied.values()), spelt, *cells]
        yield "\n".join(map(",".join, zip(*columns, strict=True)) if columns[1:] else spelt) + "\n"


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if set(cell) & set(',"\r\n') else cell
