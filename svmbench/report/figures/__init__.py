"""The figures that a run's records allow, as SVG."""

import io
import warnings
from pathlib import Path
from typing import NamedTuple

import matplotlib.style

from svmbench.files import write_text
from svmbench.report.figures.canvas import Drawing
from svmbench.report.figures.costs import passes, tradeoff
from svmbench.report.figures.grids import heat_maps
from svmbench.report.figures.ranks import critical_difference
from svmbench.report.figures.surfaces import boundaries
from svmbench.report.figures.taylor import taylor_error
from svmbench.report.statistics import Ranking
from svmbench.results.records import Run

_STYLE = Path(__file__).with_name("report.mplstyle")
# Only files with these names are ever removed: the folder may hold a user's own figures too.
_OUR_FILES = ("tradeoff", "ranks", "passes", "taylor", "grid-*", "boundaries-*")


class Picture(NamedTuple):
    name: str
    caption: str
    svg: str


def _render(drawing: Drawing) -> Picture:
    text = io.StringIO()
    drawing.figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return Picture(drawing.name, drawing.caption, text.getvalue())


def write_figures(run: Run, ranking: Ranking | None, folder: Path) -> list[Picture]:
    """Write the figures, and remove those of an earlier report that this one lacks."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text is stored as text, so the viewer's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        kinds = (
            *(tradeoff(run), critical_difference(ranking), boundaries(run)),
            *(heat_maps(run), passes(run), taylor_error(run)),
        )
        pictures = [_render(drawing) for kind in kinds for drawing in kind]
    folder.mkdir(exist_ok=True)
    current = {folder / f"{picture.name}.svg": picture for picture in pictures}
    for path, picture in current.items():
        write_text(path, picture.svg)
    for stale in {path for name in _OUR_FILES for path in folder.glob(f"{name}.svg")} - current.keys():
        stale.unlink(missing_ok=True)
    return pictures
