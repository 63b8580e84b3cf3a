"""The tables of scores and chosen parameters."""

from functools import partial

from scipy.stats import binomtest

from svmbench.report.crosstab import Crosstab, Facet
from svmbench.report.exports import params_json
from svmbench.report.facets import footnotes, for_scripts, official_footnotes, published_facets, spoken
from svmbench.report.formats import TableCell
from svmbench.report.text import parameters
from svmbench.results.records import Outcome, Run

_PROTOCOLS = {
    "test": ("test set", "Test set: one score on rows that no choice saw, with its 95% Wilson interval."),
    "nested_cv": ("nested CV", "Nested CV: mean ± standard deviation over the outer folds."),
    "holdout": ("hold-out", "Hold-out: mean ± standard deviation over the splits, tuned on training rows."),
    "cv": ("plain CV", "Plain CV: the best grid point's mean ± standard deviation, which is optimistic."),
}
_BEST_OF_GRID = (
    "Best of grid: the grid point that is best on the scored rows themselves, which is optimistic."
)


def _spread(mean: float, deviation: float | None) -> str:
    return f"{mean:.2f}" if deviation is None else f"{mean:.2f} ± {deviation:.2f}"


def _accuracy(test_rows: dict[str, int | None], outcome: Outcome) -> TableCell:
    if outcome.accuracy is None:
        return TableCell(spoken(outcome.status), notes=footnotes(outcome))
    text = _spread(outcome.accuracy, outcome.accuracy_std)
    rows = test_rows[outcome.dataset] or 0
    right = outcome.accuracy * rows / 100
    # A weighted accuracy is no share of the rows, and Wilson's interval does not apply to it.
    if outcome.protocol == "test" and rows and abs(right - round(right)) < 1e-6:
        low, high = binomtest(round(right), rows).proportion_ci(method="wilson")
        text = f"{outcome.accuracy:.2f} ({100 * low:.1f}–{100 * high:.1f})"
    return TableCell(text, outcome.accuracy, footnotes(outcome))


def _best_of_grid(outcome: Outcome) -> TableCell | None:
    if outcome.best_of_grid is None:
        return None
    return TableCell(_spread(outcome.best_of_grid, outcome.best_of_grid_std), outcome.best_of_grid)


def _official(outcome: Outcome) -> TableCell | None:
    if not (official := outcome.official):
        return None
    text = spoken(official.status) if official.accuracy is None else f"{official.accuracy:.2f}"
    return TableCell(text, official.accuracy, official_footnotes(official))


def _metric(name: str, outcome: Outcome) -> TableCell:
    return TableCell.of(outcome.metrics.get(name), ".2f")


def _protocol(outcome: Outcome) -> str:
    return _PROTOCOLS[outcome.protocol][0] if outcome.protocol else ""


def accuracy_table(run: Run) -> Crosstab:
    test_rows = {info.name: info.test_rows for info in run.manifest.datasets}
    protocols = dict.fromkeys(outcome.protocol for outcome in run.outcomes)
    metrics = list(dict.fromkeys(outcome.metric for outcome in run.outcomes if outcome.metric != "accuracy"))
    caption = ["Each data set's best score is in bold.", *(_PROTOCOLS[name][1] for name in protocols if name)]
    if any(outcome.best_of_grid is not None for outcome in run.outcomes):
        caption.append(_BEST_OF_GRID)
    caption += [f"Parameters were chosen by {spoken(name)}, shown × 100." for name in metrics]
    facets = [
        Facet("", _protocol, partial(_accuracy, test_rows), max),
        for_scripts("std", lambda outcome: outcome.accuracy_std),
        Facet("best_of_grid", "best of grid", _best_of_grid, max),
        for_scripts("best_of_grid_std", lambda outcome: outcome.best_of_grid_std),
        *(Facet(name, spoken(name), partial(_metric, name), max) for name in metrics),
        Facet("official", "official engine", _official),
        *published_facets(run, "accuracy", "{:.2f}".format),
        for_scripts("status", lambda outcome: outcome.status),
        for_scripts("notes", lambda outcome: " ".join(footnotes(outcome)) or None),
    ]
    return Crosstab(run, "Accuracy (%)", " ".join(caption), facets)


def parameters_table(run: Run) -> Crosstab:
    def chosen(outcome: Outcome) -> TableCell | None:
        params = outcome.params
        tried = [cell.params for cell in outcome.cells]
        searched = {name: value for name, value in params.items() if any(t.get(name) != value for t in tried)}
        return TableCell(parameters(searched or params, ",\n"), params_json(params)) if params else None

    caption = "The final model's: those that were searched, or all where there was no search."
    return Crosstab(run, "Parameters", caption, [Facet("params", "", chosen)])
