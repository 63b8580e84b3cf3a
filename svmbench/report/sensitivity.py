"""A search's scores along one or two of its parameters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from svmbench.report.scores import direction
from svmbench.results.records import CellScore, Outcome

Request = str | Sequence[str]  # a parameter's name, or a pair of names


class Dimension(NamedTuple):
    """A searched parameter, with any that are tied to it."""

    names: list[str]
    label: str
    values: list[Any]  # numbers in order, then the rest as the config lists them

    def place(self, params: dict[str, Any]) -> int | None:
        value = params.get(self.names[0])
        return self.values.index(value) if value in self.values else None


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _final_cells(outcome: Outcome) -> list[CellScore]:
    return [cell for cell in outcome.cells if cell.outer is None]


def dimensions(outcome: Outcome) -> list[Dimension]:
    """What the final search varied. Parameters are tied if each value of one goes with one of the other."""
    points = list({repr(cell.params): cell.params for cell in _final_cells(outcome)}.values())
    columns = {name: [point.get(name) for point in points] for name in {k: 0 for p in points for k in p}}
    tied: dict[tuple[int, ...], list[str]] = {}
    for name, column in columns.items():
        seen: dict[str, int] = {}
        first_places = tuple(seen.setdefault(repr(value), place) for place, value in enumerate(column))
        if any(first_places):
            tied.setdefault(first_places, []).append(name)
    found = []
    for first_places, names in tied.items():
        column = columns[names[0]]
        values = [column[place] for place in dict.fromkeys(first_places)]
        values.sort(key=lambda value: (0, value) if is_number(value) else (1, 0))
        equal = all(columns[name] == column for name in names)
        first, *others = ("γ" if name == "gamma" else name for name in names)
        label = " = ".join([first, *others]) if equal else f"{first} (with {', '.join(others)})"
        found.append(Dimension(names, label, values))
    return found


def views(outcome: Outcome, requests: Sequence[Request]) -> list[list[Dimension]]:
    """The dimensions of each plot, x first. By default two share a plot, and the rest have one each."""
    searched = dimensions(outcome)
    places = {name: place for place, dimension in enumerate(searched) for name in dimension.names}
    if requests:
        wanted = [[request] if isinstance(request, str) else request for request in requests]
        chosen = [[places[name] for name in names if name in places] for names in wanted]
    else:
        pair = [places["gamma"], places["C"]] if {"C", "gamma"} <= places.keys() else range(len(searched))[:2]
        chosen = [list(pair), *([place] for place in range(len(searched)) if place not in pair)]
    distinct = dict.fromkeys(tuple(dict.fromkeys(view)) for view in chosen if view)
    return [[searched[place] for place in view] for view in distinct]


def grid_scores(outcome: Outcome, view: Sequence[Dimension]) -> pd.DataFrame:
    """The final search by place along x and y, with the other parameters at their best for each place.

    Cells that lack a fold are left out. Of an adaptive search, the best is among the cells that reached the
    most rows.
    """
    rows = []
    for cell in _final_cells(outcome):
        x, y, *_ = [*(dimension.place(cell.params) for dimension in view), 0]
        capped = cell.status == "not_converged"
        rows.append([x, y, repr(cell.params), cell.score, capped, cell.train_rows or 0])
    folds = pd.DataFrame(rows, columns=["x", "y", "cell", "score", "capped", "rows"]).astype({"score": float})
    groups = folds.dropna().groupby(["x", "y", "cell"])
    cells = groups.agg(
        score=("score", "mean"), scored=("score", "count"), capped=("capped", "any"), rows=("rows", "max")
    )
    cells["spread"] = groups["score"].std(ddof=0)
    cells["merit"] = direction(outcome.metric) * cells["score"]
    if not cells["rows"].any():
        cells = cells[cells["scored"] == cells["scored"].max()]
    return cells.sort_values(["rows", "merit"]).groupby(["x", "y"]).last().reset_index()
