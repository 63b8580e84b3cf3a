"""`svmbench coefficients`: the largest terms of a saved polynomial model."""

from itertools import combinations
from pathlib import Path

import click

from svmbench.cli.own_files import FILE
from svmbench.errors import InputError


@click.command()
@click.argument("model", type=FILE)
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, help="How many to show.")
@click.option(
    "--class", "labels", multiple=True, metavar="LABEL", help="Only machines that involve this class."
)
def coefficients(model: Path, top: int, labels: tuple[str, ...]) -> None:
    """Show the largest coefficients of a saved LINEAR, POLY-2 or GAUSS-m model, by monomial."""
    from svmbench.data.readers.files import feature_names
    from svmbench.model_files.tuned import load_tuned
    from svmbench.report.text import one_line

    tuned = load_tuned(model)
    estimator = tuned.estimator
    classes = tuned.fitted_classes
    if not hasattr(estimator, "monomials"):
        raise InputError(f"{model}: this model is not a polynomial: tune with --methods linear,poly2,gauss2")
    for label in set(labels) - set(classes):
        raise InputError(f"--class: the model has no class {label!r}; it has {', '.join(map(repr, classes))}")
    names = tuned.preprocessor.feature_names(feature_names(tuned.layout))
    machines: list[tuple[str, ...]] = [(later, earlier) for earlier, later in combinations(classes, 2)]
    if len(classes) > 2 and estimator.multiclass == "ovr":
        machines = [(name,) for name in classes]
    if tuned.preprocessor.rescales:
        click.echo("The monomials are of the scaled features.")
    for machine, sides in enumerate(machines):
        if set(labels) <= set(sides) or set(sides) <= set(labels):
            click.echo(f"{sides[0]!r} (+) against {repr(sides[1]) if sides[1:] else 'the rest'} (-)")
            for monomial, value in estimator.monomials(names, top, machine):
                click.echo(f"{value:+14.6g}  {one_line(monomial)}")
