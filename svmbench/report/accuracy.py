"""The tables of scores and chosen parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from svmbench.report.cohorts import Cohort, cohorts
from svmbench.report.crosstab import Crosstab, Facet, dataset_label
from svmbench.report.exports import params_json
from svmbench.report.facets import (
    STATUS_NOTES,
    footnotes,
    for_scripts,
    official_footnotes,
    published_facets,
    spoken,
)
from svmbench.report.footers import uneven_sets, with_footer
from svmbench.report.formats import Table, TableCell
from svmbench.report.scores import (
    direction,
    heading,
    named,
    score_of,
    spell,
    spread_of,
    wilson_interval,
)
from svmbench.report.text import parameters
from svmbench.results.records import DatasetInfo, Outcome, Run
from svmbench.search.metrics import METRICS, metrics_of

# Each protocol's name, and its sentence in a caption, with a place for the spread.
_PROTOCOLS = {
    "test": ("test set", "Test set: one score on rows that no choice saw{}."),
    "nested_cv": ("nested CV", "Nested CV: mean{} over the outer folds."),
    "holdout": ("hold-out", "Hold-out: mean{} over the splits, tuned on training rows."),
    "cv": ("plain CV", "Plain CV: the best grid point's mean{}, which is optimistic."),
}
_BEST_OF_GRID = (
    "Best of grid: the grid point that is best on the scored rows themselves, which is optimistic."
)
_NOT_COUNTED = "Kept out of the means, ranks and tests by the config."


def _score(metric: str, infos: dict[str, DatasetInfo], outcome: Outcome) -> TableCell:
    score = score_of(outcome, metric)
    if score is None:
        has_others = outcome.score is not None or outcome.accuracy is not None
        return TableCell("undefined" if has_others else spoken(outcome.status), notes=footnotes(outcome))
    text = spell(metric, score, spread_of(outcome, metric))
    if interval := wilson_interval(outcome, metric, infos[outcome.dataset]):
        text += " ({:.1f}–{:.1f})".format(*interval)
    return TableCell(text, score, footnotes(outcome))


def _best_of_grid(metric: str, outcome: Outcome) -> TableCell | None:
    measured = outcome.metric if METRICS[outcome.metric].task == "regression" else "accuracy"
    if outcome.best_of_grid is None or metric != measured:
        return None
    text = spell(metric, outcome.best_of_grid, outcome.best_of_grid_std)
    notes = () if outcome.best_of_grid_converged else (STATUS_NOTES["not_converged"],)
    return TableCell(text, outcome.best_of_grid, notes)


def _official(metric: str, outcome: Outcome) -> TableCell | None:
    if not (official := outcome.official):
        return None
    score = {outcome.metric: official.score, "accuracy": official.accuracy}.get(metric)
    if score is not None:
        return TableCell(spell(metric, score), score, official_footnotes(official))
    finished = official.status in ("ok", "not_converged")
    return None if finished else TableCell(spoken(official.status), notes=official_footnotes(official))


def _protocol(outcome: Outcome) -> str:
    return _PROTOCOLS[outcome.protocol][0] if outcome.protocol else ""


def _shown_metrics(chosen_by: str) -> list[str]:
    """The metric that chose, then the others that its task is always given in."""
    usual = metrics_of("regression") if METRICS[chosen_by].task == "regression" else ["accuracy"]
    return list(dict.fromkeys([chosen_by, *usual]))


def _crosstab(run: Run, metric: str) -> Crosstab:
    score = partial(_score, metric, {info.name: info for info in run.manifest.datasets})
    grid = partial(_best_of_grid, metric)
    best = max if direction(metric) > 0 else min
    # In the CSV, accuracy's columns have no prefix.
    prefix = "" if metric == "accuracy" else f"{metric}_"
    facets = [
        Facet(prefix.removesuffix("_"), _protocol, score, best),
        for_scripts(f"{prefix}std", partial(spread_of, metric=metric)),
        Facet(f"{prefix}best_of_grid", "best of grid", grid, best),
        for_scripts(f"{prefix}best_of_grid_std", lambda row: row.best_of_grid_std if grid(row) else None),
        Facet(f"{prefix}official", "official engine", partial(_official, metric)),
    ]
    if metric == "accuracy":
        facets += published_facets(run, "accuracy", "{:.2f}".format)
    return Crosstab(run, heading(metric), "", facets)


def _caption(run: Run, cohort: Cohort, metric: str) -> Iterator[str]:
    infos = {info.name: info for info in cohort.datasets}
    outcomes = [row for row in run.outcomes if row.dataset in infos]
    yield f"{'Higher' if direction(metric) > 0 else 'Lower'} is better, and each line's best is in bold."
    for protocol in dict.fromkeys(row.protocol for row in outcomes if row.protocol):
        spread = ", with its 95% Wilson interval" if protocol == "test" else " ± standard deviation"
        has_spread = any(
            spread_of(row, metric) is not None or wilson_interval(row, metric, infos[row.dataset])
            for row in outcomes
            if row.protocol == protocol
        )
        yield _PROTOCOLS[protocol][1].format(spread if has_spread else "")
    if any(_best_of_grid(metric, row) for row in outcomes):
        yield _BEST_OF_GRID
    if metric != cohort.metric:
        yield f"Parameters were chosen by {named(cohort.metric)}."


def _table(run: Run, cohort: Cohort, metric: str, crosstab: Crosstab) -> Table:
    names = {
        info.name: TableCell(
            (info.base if cohort.level else None) or dataset_label(info),
            notes=() if info.statistics else (_NOT_COUNTED,),
        )
        for info in cohort.datasets
    }
    caption = " ".join(_caption(run, cohort, metric))
    return replace(crosstab.stacked(names), title=cohort.titled(crosstab.title), caption=caption)


def _level_tables(
    run: Run, cohort: Cohort, metric: str, crosstab: Crosstab, uneven: list[str]
) -> Iterator[Table]:
    """Sets outside the statistics get their own table if they would add columns with no footer."""
    names = [info.name for info in cohort.datasets]
    counted = [info for info in cohort.datasets if info.statistics]
    excused = [info for info in cohort.datasets if not info.statistics]
    apart = counted and crosstab.methods_on(cohort.counted) != crosstab.methods_on(names)
    main = cohort._replace(datasets=counted) if apart else cohort
    yield with_footer(_table(run, main, metric, crosstab), run, main, metric, uneven)
    if apart:
        table = _table(run, cohort._replace(datasets=excused), metric, crosstab)
        yield replace(table, title=f"{table.title}, outside the statistics")


def _tables(run: Run, groups: Sequence[Cohort], metric: str, crosstab: Crosstab) -> Iterator[Table]:
    """A table for each level with several sets. The other levels are lines of one table, with no footer."""
    uneven = uneven_sets(run, groups, metric)
    for cohort in groups:
        if len(cohort.datasets) > 1:
            yield from _level_tables(run, cohort, metric, crosstab, uneven)
    if alone := [cohort.datasets[0] for cohort in groups if len(cohort.datasets) == 1]:
        table = _table(run, Cohort(groups[0].metric, {}, alone), metric, crosstab)
        yield replace(table, title=f"{table.title}, other levels") if len(alone) < len(groups) else table


def _parameters(outcome: Outcome) -> TableCell | None:
    params = outcome.params
    tried = [cell.params for cell in outcome.cells]
    searched = {name: value for name, value in params.items() if any(t.get(name) != value for t in tried)}
    return TableCell(parameters(searched or params, ",\n"), params_json(params)) if params else None


def score_tables(run: Run, brief: bool = False) -> tuple[list[Table], list[Crosstab]]:
    """The tables to read, and the crosstabs that hold their plain values.

    If `brief`, the tables are only those of the metrics that chose the parameters.
    """
    crosstabs: dict[str, Crosstab] = {}
    tables: list[Table] = []
    for chosen_by, groups in cohorts(run).items():
        for metric in [chosen_by] if brief else _shown_metrics(chosen_by):
            crosstab = crosstabs[metric] = crosstabs.get(metric) or _crosstab(run, metric)
            tables += _tables(run, groups, metric, crosstab)
    facets = [
        *(facet for crosstab in crosstabs.values() for facet in crosstab.facets),
        for_scripts("status", lambda outcome: outcome.status),
        for_scripts("notes", lambda outcome: " ".join(footnotes(outcome)) or None),
    ]
    caption = "The final model's: those that were searched, or all where there was no search."
    chosen = Crosstab(run, "Parameters", caption, [Facet("params", "", _parameters)])
    return tables if brief else [*tables, chosen.side_by_side()], [Crosstab(run, "", "", facets), chosen]
