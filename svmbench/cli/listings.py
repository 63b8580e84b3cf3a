import textwrap
from math import log
from typing import Any

import click


@click.command()
def methods() -> None:
    """List the methods, with their parameters and default grids."""
    from svmbench.methods import METHODS, REGRESSORS

    for name, method in METHODS.items():
        params = method.build().get_params(deep=False)
        lines = [method.summary, f"default grid: {_grid(method.grid)}", f"parameters: {_defaults(params)}"]
        if regressor := REGRESSORS.get(name):
            own = regressor.build().get_params(deep=False)
            added = _defaults({key: value for key, value in own.items() if key not in params})
            lacking = ", ".join(key for key in params if key not in own)
            lines.append(f"on a regression: {regressor.estimator.__name__}, with {added} and no {lacking}")
            lines.append(f"default grid there: {_grid(regressor.grid)}")
        click.echo(f"{name} ({method.label})")
        for line in lines:
            click.echo(textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="      "))
    click.echo("\nOn a regression, C and epsilon are for the standardised target.")
    click.echo("`svmbench tune --task novelty` fits a one-class SVM with the Gaussian kernel.")


def _grid(grid: dict[str, list[Any]]) -> str:
    return ", ".join(f"{key}: {_spelled(values)}" for key, values in grid.items()) or "none"


def _defaults(params: dict[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in params.items())


def _spelled(values: list[Any]) -> str:
    """As a config would write them."""
    if len(values) > 2 and all(isinstance(value, int | float) and value > 0 for value in values):
        for base in (2, 10):
            first, second, last = (round(log(values[at], base)) for at in (0, 1, -1))
            step = second - first
            if step > 0 and [float(f"{base**k:.15g}") for k in range(first, last + 1, step)] == list(values):
                return f"{base}^{first}..{base}^{last}" + (f" step {step}" if step > 1 else "")
    return f"[{', '.join(map(str, values))}]"
