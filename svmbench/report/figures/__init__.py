"""The figures that a run's records allow, as SVG."""

import warnings
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import matplotlib.style

from svmbench.files import write_text
from svmbench.report.figures.costs import passes, tradeoff
from svmbench.report.figures.curves import curves
from svmbench.report.figures.grids import sensitivity
from svmbench.report.figures.models import boundaries, predicted_against_true
from svmbench.report.figures.ranks import critical_difference
from svmbench.report.figures.taylor import taylor_error
from svmbench.report.index import IndexedRun
from svmbench.report.statistics import Analysis

_STYLE = Path(__file__).with_name("report.mplstyle")
# The folder may hold a user's own figures too. Each of ours holds a mark with its name,
# except those that 0.1.0 wrote, which have these names.
_OUR_FILES = ("tradeoff", "ranks", "passes", "taylor", "grid-*", "boundaries-*")


class Picture(NamedTuple):
    name: str
    caption: str
    svg: str


def _mark(name: str) -> str:
    return f"svmbench:{name}:"


def _is_ours(path: Path) -> bool:
    """A renamed copy of one of our figures is the user's."""
    if any(path.match(f"{name}.svg") for name in _OUR_FILES):
        return True
    return path.is_file() and _mark(path.stem).encode(errors="replace") in path.read_bytes()


def write_figures(run: IndexedRun, analyses: list[Analysis], folder: Path) -> list[Picture]:
    """Write the figures, and remove those of an earlier report that this one lacks."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text is stored as text, so the viewer's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        kinds = (
            *(curves(run), tradeoff(run), *map(critical_difference, analyses), boundaries(run)),
            *(predicted_against_true(run), sensitivity(run), passes(run), taylor_error(run)),
        )
        pictures = [Picture(one.name, one.caption, one.finish(_mark(one.name))) for one in chain(*kinds)]
    folder.mkdir(exist_ok=True)
    current = {folder / f"{picture.name}.svg": picture for picture in pictures}
    for path, picture in current.items():
        write_text(path, picture.svg)
    for stale in filter(_is_ours, set(folder.glob("*.svg")) - current.keys()):
        stale.unlink(missing_ok=True)
    return pictures
