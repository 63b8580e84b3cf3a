"""The figures that a run's records allow, as SVG."""

import io
import warnings
from pathlib import Path
from typing import NamedTuple

import matplotlib.style

from svmbench.files import write_text
from svmbench.report.figures.canvas import Drawing
from svmbench.report.figures.costs import passes, tradeoff
from svmbench.report.figures.curves import curves
from svmbench.report.figures.grids import sensitivity
from svmbench.report.figures.ranks import critical_difference
from svmbench.report.figures.regression import predicted_against_true
from svmbench.report.figures.surfaces import boundaries
from svmbench.report.figures.taylor import taylor_error
from svmbench.report.statistics import Analysis
from svmbench.results.records import Run

_STYLE = Path(__file__).with_name("report.mplstyle")
# The folder may hold a user's own figures too. Ours have one of these names, or else bear their own.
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


def _render(drawing: Drawing) -> Picture:
    text = io.StringIO()
    metadata = {"Date": None, "Creator": None, "Identifier": _mark(drawing.name)}
    drawing.figure.savefig(text, format="svg", metadata=metadata)
    return Picture(drawing.name, drawing.caption, text.getvalue())


def write_figures(run: Run, analyses: list[Analysis], folder: Path) -> list[Picture]:
    """Write the figures, and remove those of an earlier report that this one lacks."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text is stored as text, so the viewer's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        kinds = (
            *(curves(run), tradeoff(run), *map(critical_difference, analyses), boundaries(run)),
            *(predicted_against_true(run), sensitivity(run), passes(run), taylor_error(run)),
        )
        pictures = [_render(drawing) for kind in kinds for drawing in kind]
    folder.mkdir(exist_ok=True)
    current = {folder / f"{picture.name}.svg": picture for picture in pictures}
    for path, picture in current.items():
        write_text(path, picture.svg)
    for stale in filter(_is_ours, set(folder.glob("*.svg")) - current.keys()):
        stale.unlink(missing_ok=True)
    return pictures
