"""`svmbench config` and `svmbench methods`: what a config can start from, and what it can name."""

import textwrap
from math import log
from pathlib import Path
from typing import Any

import click

from svmbench.cli.options import PATH


@click.command()
@click.argument("name", required=False)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Where to write it.  [default: NAME.yaml]")
def config(name: str | None, output: Path | None) -> None:
    """Copy a shipped config out for editing, or list them all."""
    from svmbench.config.library import copy_shipped, find_shipped, shipped

    if name is None:
        for known, file in shipped().items():
            first_line = file.read_text("utf-8").partition("\n")[0]
            click.echo(f"{known:<16}{first_line[1:] if first_line.startswith('#') else ''}".rstrip())
        return
    source = find_shipped(name)
    target = output or Path()
    target = target / source.name if target.is_dir() else target
    _, *needed = copy_shipped(source, target)
    beside = dict.fromkeys(copy.relative_to(target.parent).parts[0] for copy in needed)
    also = f", with {' and '.join(beside)} beside it" if beside else ""
    click.echo(f"Wrote {target}{also}. Edit it, then: svmbench run {target}", err=True)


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
    """As a config would write them: a range, if they are evenly spaced powers of 2 or of 10."""
    if len(values) > 2 and all(isinstance(value, int | float) and value > 0 for value in values):
        for base in (2, 10):
            first, second, last = (round(log(values[at], base)) for at in (0, 1, -1))
            step = second - first
            if step > 0 and [float(f"{base**k:.15g}") for k in range(first, last + 1, step)] == list(values):
                return f"{base}^{first}..{base}^{last}" + (f" step {step}" if step > 1 else "")
    return f"[{', '.join(map(str, values))}]"
