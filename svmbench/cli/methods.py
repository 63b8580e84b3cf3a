import textwrap
from math import log
from typing import Any

import click


@click.command()
def methods() -> None:
    """List the methods, with their parameters and default grids."""
    from svmbench.methods import METHODS

    for name, method in METHODS.items():
        grid = ", ".join(f"{key}: {_spelled(values)}" for key, values in method.grid.items())
        params = method.build().get_params(deep=False)
        defaults = ", ".join(f"{key}={value}" for key, value in params.items())
        click.echo(f"{name} ({method.label})")
        for line in (method.summary, f"default grid: {grid or 'none'}", f"parameters: {defaults}"):
            click.echo(textwrap.fill(line, 100, initial_indent="    ", subsequent_indent="      "))


def _spelled(values: list[Any]) -> str:
    """As a config would write them."""
    if len(values) > 2 and all(isinstance(value, int | float) and value > 0 for value in values):
        for base in (2, 10):
            first, second, last = (round(log(values[at], base)) for at in (0, 1, -1))
            step = second - first
            if step > 0 and [float(f"{base**k:.15g}") for k in range(first, last + 1, step)] == list(values):
                return f"{base}^{first}..{base}^{last}" + (f" step {step}" if step > 1 else "")
    return f"[{', '.join(map(str, values))}]"
