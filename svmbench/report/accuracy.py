"""The tables of scores and chosen parameters."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from svmbench.report.cohorts import Cohort, cohorts
from svmbench.report.crosstab import Facet, for_scripts, plain_values, side_by_side, stacked
from svmbench.report.exports import params_json
from svmbench.report.facets import CAPPED, footnotes, official_footnotes, published_facets
from svmbench.report.footers import uneven_sets, with_footer
from svmbench.report.formats import Sheet, Table, TableCell
from svmbench.report.index import IndexedRun, base_name, dataset_label
from svmbench.report.scores import direction, heading, named, score_of, spell, spread_of, wilson_interval
from svmbench.report.text import parameters, spoken
from svmbench.results.records import Outcome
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


def _score(run: IndexedRun, metric: str, outcome: Outcome) -> TableCell:
    score = score_of(outcome, metric)
    if score is None:
        has_others = outcome.score is not None or outcome.accuracy is not None
        return TableCell("undefined" if has_others else spoken(outcome.status), notes=footnotes(outcome))
    text = spell(metric, score, spread_of(outcome, metric))
    if interval := wilson_interval(outcome, metric, run.datasets[outcome.dataset]):
        text += " ({:.1f}–{:.1f})".format(*interval)
    return TableCell(text, score, footnotes(outcome), merit=direction(metric) * score)


def _best_of_grid(metric: str, outcome: Outcome) -> TableCell | None:
    measured = outcome.metric if METRICS[outcome.metric].task == "regression" else "accuracy"
    if outcome.best_of_grid is None or metric != measured:
        return None
    text = spell(metric, outcome.best_of_grid, outcome.best_of_grid_std)
    notes = () if outcome.best_of_grid_converged else (CAPPED,)
    return TableCell(text, outcome.best_of_grid, notes, merit=direction(metric) * outcome.best_of_grid)


def _official(metric: str, outcome: Outcome) -> TableCell | None:
    if not (official := outcome.official):
        return None
    score = {outcome.metric: official.score, "accuracy": official.accuracy}.get(metric)
    if score is not None:
        return TableCell(spell(metric, score), score, official_footnotes(official))
    finished = official.status in ("ok", "not_converged")
    return None if finished else TableCell(spoken(official.status), notes=official_footnotes(official))


def _protocols(outcomes: Iterable[Outcome]) -> str:
    return " / ".join(dict.fromkeys(_PROTOCOLS[row.protocol][0] for row in outcomes if row.protocol))


def _facets(run: IndexedRun, metric: str) -> list[Facet]:
    grid = partial(_best_of_grid, metric)
    # In the CSV, accuracy's columns have no prefix.
    prefix = "" if metric == "accuracy" else f"{metric}_"
    return [
        Facet(prefix.removesuffix("_"), _protocols, partial(_score, run, metric)),
        for_scripts(f"{prefix}std", partial(spread_of, metric=metric)),
        Facet(f"{prefix}best_of_grid", "best of grid", grid),
        for_scripts(f"{prefix}best_of_grid_std", lambda row: row.best_of_grid_std if grid(row) else None),
        Facet(f"{prefix}official", "official engine", partial(_official, metric)),
        *(published_facets(run, "accuracy", ".2f") if metric == "accuracy" else ()),
    ]


def _caption(run: IndexedRun, cohort: Cohort, metric: str) -> Iterator[str]:
    outcomes = [row for info in cohort.datasets for row in run.rows[info.name].values()]
    yield f"{'Higher' if direction(metric) > 0 else 'Lower'} is better, and each line's best is in bold."
    for protocol in dict.fromkeys(row.protocol for row in outcomes if row.protocol):
        spread = ", with its 95% Wilson interval" if protocol == "test" else " ± standard deviation"
        has_spread = any(
            spread_of(row, metric) is not None or wilson_interval(row, metric, run.datasets[row.dataset])
            for row in outcomes
            if row.protocol == protocol
        )
        yield _PROTOCOLS[protocol][1].format(spread if has_spread else "")
    if any(_best_of_grid(metric, row) for row in outcomes):
        yield _BEST_OF_GRID
    if metric != cohort.metric:
        yield f"Parameters were chosen by {named(cohort.metric)}."


def _table(run: IndexedRun, cohort: Cohort, metric: str, title_end: str = "") -> Table:
    names = {}
    for info in cohort.datasets:
        name = base_name(info) if cohort.level else dataset_label(info)  # the title gives a shared level
        names[info.name] = TableCell(name, notes=() if info.statistics else (_NOT_COUNTED,))
    caption = " ".join(_caption(run, cohort, metric))
    return stacked(run, cohort.titled(heading(metric)) + title_end, caption, _facets(run, metric), names)


def score_tables(run: IndexedRun, levels: Sequence[Cohort], metric: str) -> Iterator[Table]:
    """A table for each level with several sets. The other levels are lines of one table, with no footer."""
    uneven = uneven_sets(run, levels, metric)
    for cohort in (cohort for cohort in levels if len(cohort.datasets) > 1):
        counted = cohort._replace(datasets=[info for info in cohort.datasets if info.statistics])
        excused = cohort._replace(datasets=[info for info in cohort.datasets if not info.statistics])
        # Sets outside the statistics get their own table if they would add columns with no footer.
        names = [info.name for info in cohort.datasets]
        apart = counted.datasets and run.methods_on(cohort.counted) != run.methods_on(names)
        yield with_footer(_table(run, counted if apart else cohort, metric), run, cohort, metric, uneven)
        if apart:
            yield _table(run, excused, metric, ", outside the statistics")
    if alone := [cohort.datasets[0] for cohort in levels if len(cohort.datasets) == 1]:
        title_end = ", other levels" if len(alone) < len(levels) else ""
        yield _table(run, Cohort(levels[0].metric, {}, alone), metric, title_end)


def _parameters(outcome: Outcome) -> TableCell | None:
    params = outcome.params
    tried = [cell.params for cell in outcome.cells]
    searched = {name: value for name, value in params.items() if any(t.get(name) != value for t in tried)}
    return TableCell(parameters(searched or params, ",\n"), params_json(params)) if params else None


def score_sheet(run: IndexedRun) -> Sheet:
    """The metric that chose, then the others that its task is always given in, then the parameters."""
    tables: list[Table] = []
    facets = {}
    for chosen_by, levels in cohorts(run).items():
        usual = metrics_of("regression") if METRICS[chosen_by].task == "regression" else ["accuracy"]
        for metric in dict.fromkeys([chosen_by, *usual]):
            tables += score_tables(run, levels, metric)
            facets[metric] = _facets(run, metric)
    status = for_scripts("status", lambda outcome: outcome.status)
    notes = for_scripts("notes", lambda outcome: " ".join(footnotes(outcome)) or None)
    chosen = [Facet("params", "", _parameters)]
    caption = "The final model's: those that were searched, or all where there was no search."
    tables.append(side_by_side(run, "Parameters", caption, chosen))
    return Sheet(tables, plain_values(run, [*chain(*facets.values()), status, notes], chosen))
