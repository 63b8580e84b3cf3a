"""`svmbench coefficients`: the largest terms of a saved polynomial model."""

from itertools import combinations
from pathlib import Path
from typing import Any

import click

from svmbench.cli.options import FILE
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
    if tuned.task == "novelty":
        raise InputError(f"{model}: this model is a novelty detector, which is not a polynomial")
    if not hasattr(estimator, "monomials"):
        raise InputError(f"{model}: this model is not a polynomial: tune with --methods linear,poly2,gauss2")
    names = tuned.preprocessor.feature_names(feature_names(tuned.layout))
    if tuned.task == "regression":
        if labels:
            raise InputError("--class: this model is a regression, which has no classes")
        click.echo("\n".join(_formula(tuned, list(map(one_line, names)), top)))
        return
    classes = tuned.fitted_classes
    for label in set(labels) - set(classes):
        raise InputError(f"--class: the model has no class {label!r}; it has {', '.join(map(repr, classes))}")
    machines: list[tuple[str, ...]] = [(later, earlier) for earlier, later in combinations(classes, 2)]
    if len(classes) > 2 and estimator.multiclass == "ovr":
        machines = [(name,) for name in classes]
    if tuned.preprocessor.rescales:
        click.echo("The monomials are of the scaled features.")
    for machine, sides in enumerate(machines):
        # One --class shows each machine that involves it. Several show the machines among those classes.
        if set(labels) <= set(sides) or set(sides) <= set(labels):
            click.echo(f"{sides[0]!r} (+) against {repr(sides[1]) if sides[1:] else 'the rest'} (-)")
            for monomial, value in estimator.monomials(names, top, machine):
                click.echo(f"{value:+14.6g}  {one_line(monomial)}")


def _formula(tuned: Any, names: list[str], top: int) -> list[str]:
    """A regression's terms in the target's units. A linear one's are in the features' own units too."""
    import numpy as np

    from svmbench.estimators.maps import GaussSVR, LinearSVR

    estimator = tuned.estimator
    scaling = tuned.preprocessor
    centre, unit = tuned.target
    if isinstance(estimator, LinearSVR):
        indicators = (0, len(names) - len(scaling.shift))
        slopes = unit * estimator.coef_ / np.pad(scaling.spread, indicators, constant_values=1)
        constant = centre + unit * estimator.intercept_[0] - slopes @ np.pad(scaling.shift, indicators)
        used = np.argsort(-abs(estimator.coef_), kind="stable")[:top].tolist()
        lines = [f"prediction = {constant:.12g} + the sum of all terms, of which these matter most:"]
        lines += [f"{slopes[j]:+14.6g}  {names[j]}" for j in used]
    else:
        damping = f"exp(-{estimator.gamma:.6g} ‖x‖²) × " if isinstance(estimator, GaussSVR) else ""
        constant = centre + unit * estimator.centre_
        lines = [f"prediction = {constant:.12g} + {damping}the sum of all terms, of which these are largest:"]
        lines += [f"{unit * value:+14.6g}  {monomial}" for monomial, value in estimator.monomials(names, top)]
        used = sorted({j for powers, _ in estimator.model_.terms(0, top) for j in powers})
        lines += [
            f"{names[j]} stands for ({names[j]} {-scaling.shift[j]:+.12g}) / {scaling.spread[j]:.6g}"
            for j in used
            if scaling.rescales and j < len(scaling.shift)
        ]
    knees = () if scaling.knees is None else scaling.knees
    return lines + [
        f"{names[j]} is asinh({names[j][4:-1]} / {knees[j]:.6g})" for j in used if j < len(knees) and knees[j]
    ]
