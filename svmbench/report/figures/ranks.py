"""The critical-difference diagram."""

from collections.abc import Iterator

from svmbench.report.figures.canvas import Drawing
from svmbench.report.scores import named
from svmbench.report.significance import ALPHA
from svmbench.report.statistics import Analysis
from svmbench.report.text import figure_text, slug


def critical_difference(analysis: Analysis) -> Iterator[Drawing]:
    cohort, name, block, ranking = analysis
    if ranking is None:
        return
    from scikit_posthocs import critical_difference_diagram  # slow to import, and many runs do without

    subject = cohort.titled(f"Mean ranks by {named(block.metric)} over {len(block.scores)} data sets")
    caption = (
        f"{subject}; 1 is best. A bar joins methods that Nemenyi's test cannot tell apart at {ALPHA:.0%}: "
        f"the critical difference is {ranking.critical_difference:.2f}."
    )
    methods = len(block.mean_ranks)
    drawing = Drawing(slug(f"ranks {name}"), caption, [name], width=7.5, height=0.6 + 0.2 * methods)
    (ax,) = drawing.axes
    critical_difference_diagram(
        block.mean_ranks.rename(figure_text),
        ranking.nemenyi_p.rename(index=figure_text, columns=figure_text),
        ax=ax,
        label_fmt_left="{label} ({rank:.2f})\N{NO-BREAK SPACE}",
        label_fmt_right="\N{NO-BREAK SPACE}({rank:.2f}) {label}",
        elbow_props={"color": "#333333", "linewidth": 0.8},
        crossbar_props={"color": "#d55e00", "linewidth": 3},
        text_h_margin=0.2,
    )
    ax.spines["top"].set_visible(True)
    ax.set(xlim=(0.7, methods + 0.3), xticks=range(1, methods + 1))
    yield drawing
