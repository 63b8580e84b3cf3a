"""The mean score of a suite of data sets at each level of an axis."""

from collections.abc import Iterator

from svmbench.report.cohorts import Cohort, by_base, score_frame, varied_axes
from svmbench.report.crosstab import method_labels
from svmbench.report.scores import chosen_metrics, in_target_units
from svmbench.report.text import level_text
from svmbench.results.records import DatasetInfo, Outcome, Run


def suite_means(run: Run, axis: str) -> Run:
    """A run with one data set for each suite: the sets that count and have the same metric and levels."""
    metrics = chosen_metrics(run)
    suites: dict[tuple[str, ...], list[list[DatasetInfo]]] = {}
    for levels in by_base(info for info in run.manifest.datasets if info.statistics).values():
        metric = metrics[levels[0].name]
        if axis in varied_axes(levels) and not in_target_units(metric):
            key = (metric, *(level_text(info.level) for info in levels))
            suites.setdefault(key, []).append(levels)
    suites = {key: sets for key, sets in suites.items() if len(sets) > 1}
    means = [mean for key, sets in suites.items() for mean in _means(run, key[0], sets, len(suites) == 1)]
    manifest = run.manifest.model_copy(update={"datasets": [info for info, _ in means]})
    return Run(manifest=manifest, outcomes=[row for _, rows in means for row in rows])


def _means(
    run: Run, metric: str, sets: list[list[DatasetInfo]], alone: bool
) -> Iterator[tuple[DatasetInfo, list[Outcome]]]:
    """A set that lacks a score at one level is left out of all, so that each point covers the same sets."""
    scores = score_frame(
        run, Cohort(metric, {}, [info for levels in sets for info in levels]), metric
    ).dropna()
    sets = [levels for levels in sets if all(info.name in scores.index for info in levels)]
    if len(sets) < 2:
        return
    base = f"{len(sets)} data sets" + ("" if alone else f", from {sets[0][0].base}")
    unsettled = {(row.dataset, row.method) for row in run.outcomes if row.status != "ok"}
    for infos in zip(*sets, strict=True):
        names = [info.name for info in infos]
        level = infos[0].model_copy(update={"name": f"{base} {infos[0].level}", "base": base})
        rows = []
        for method, label in method_labels(run).items():
            if label in scores:
                mean = scores.loc[names, label].mean()
                settled = unsettled.isdisjoint((name, method) for name in names)
                row = Outcome(dataset=level.name, method=method, status="ok" if settled else "not_converged")
                rows.append(row.model_copy(update={"metric": metric, "score": mean, "accuracy": mean}))
        yield level, rows
