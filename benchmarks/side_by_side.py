"""Our grids, fits and predictions against the peers of configs/speed.yaml, on one thread each.

Our rows must have been run into the results folder. Every peer is fitted at our winner, on all rows. The
fastest of them is then fitted at a sample of the grid's cells, on the search's own folds, and its time for
the grid is estimated from those. That estimate leaves out the peer's feature map and its predictions.
"""

from pathlib import Path
from statistics import fmean, geometric_mean

import click
import numpy as np
from measure import fit_seconds, least, objective, one_fit, remembered, show
from threadpoolctl import threadpool_limits

from svmbench.config.load import load_experiment
from svmbench.data.sources import load
from svmbench.experiment.material import Scope
from svmbench.experiment.partition import Partition
from svmbench.results.store import read_run
from svmbench.search.objective import Objective
from svmbench.search.refit import timed
from svmbench.solvers.budget import Budget

CONFIG = Path(__file__).parents[1] / "configs" / "speed.yaml"


def build(row, cell):
    return row.estimator.build(row.implied | row.fixed | cell)


def sampled_cells(grid):
    """Half of the γ, with C and the fold in rotation; or else four C, spread evenly."""
    if "gamma" not in grid:
        return [{"C": grid["C"][k]} for k in (1, 4, 6, 9)]
    return [{"C": grid["C"][(3 * k + 1) % 11], "gamma": grid["gamma"][2 * k + k % 2]} for k in range(8)]


def at_winner(row, cell, data):
    estimator, train, test = build(row, cell), data.train, data.test
    seconds = fit_seconds(estimator, train.X, train.y)
    predict_seconds = least(lambda: timed(lambda: estimator.predict(test.X))[1])
    return {
        "seconds": seconds,
        # The official engines' models are applied by our code, so only a plug-in's time is a peer's.
        "predict_seconds": None if row.treatment.engine == "official" else predict_seconds,
        "accuracy": 100 * estimator.score(test.X, test.y),
        "converged": bool(getattr(estimator, "converged_", True)),
        "objective": objective(estimator.model_, cell["C"], train.X, train.y),
    }


def at_cell(ours, peer, cell, train, held):
    """The peer's fit, and ours as the search first meets it: along the path of C, under the cap on work."""
    theirs, native = build(peer, cell), build(ours, cell)
    seconds = one_fit(theirs, train.X, train.y)
    if hasattr(native, "_map"):
        mapping = timed(lambda: native._map(train.X, np.ones(len(train.y))).rows(train.X).stored())[1]
        seconds = max(seconds - mapping, 0)
    rows = native._training_set(train.X, train.y, None, drop_weightless=True)
    (problem,) = native._problems(rows.codes, rows.weights()).each()
    trainer = native._trainer(rows.X, rows.weights())
    path = [{"C": C} for C in ours.grid["C"]]
    solution = trainer.solve(problem, path, Budget(capped=True))[path.index({"C": cell["C"]})]
    models = trainer.machines([solution]), theirs.model_
    return {
        "cell": cell,
        "seconds": seconds,
        "converged": [solution.converged, bool(getattr(theirs, "converged_", True))],
        "objective": [objective(model, cell["C"], train.X, train.y) for model in models],
        "accuracy": [100 * np.mean((model.decide(held.X)[:, 0] > 0) == held.y) for model in models],
    }


def compare(experiment, outcome, folder, also):
    rows = {row.method: row for row in experiment.rows if row.dataset == outcome.dataset}
    ours, entry = rows[outcome.method], experiment.datasets[outcome.dataset]
    peers = [name for name in rows if name.startswith(f"{outcome.method}-")]
    data = load(entry.source, seed=experiment.settings.seed)
    partition = Partition(data, entry, experiment.settings.seed, Objective(), [None])
    partition.prepare(Scope())
    splits, winner = (
        partition.material.searches[Scope()].splits,
        {key: outcome.params[key] for key in ours.grid},
    )

    def sample(peer):
        return [
            at_cell(ours, rows[peer], cell, *map(data.train.take, splits[k % len(splits)]))
            for k, cell in enumerate(sampled_cells(ours.grid))
        ]

    fits = {
        name: remembered(
            folder, f"{data.name} {name} fit", lambda name=name: at_winner(rows[name], winner, data)
        )
        for name in [ours.method, *peers]
    }
    fastest = min(peers, key=lambda name: fits[name]["seconds"])
    samples = {
        name: remembered(folder, f"{data.name} {name} grid", lambda name=name: sample(name))
        for name in peers
        if name == fastest or f"{data.name}:{name}" in also
    }
    grids = [grid_line(outcome, name, cells, ours.cells * len(splits)) for name, cells in samples.items()]
    return grids, fit_line(outcome, fastest, fits)


def grid_line(outcome, peer, cells, fits):
    estimate = fits * fmean(cell["seconds"] for cell in cells)
    return {
        "data": outcome.dataset,
        "peer": peer,
        "ours, s": f"{outcome.search_seconds:.3g}",
        "peer, s": f"{estimate:,.0f}",
        "ratio": f"{estimate / outcome.search_seconds:.1f}",
        "our capped cells": outcome.unconverged_cells,
        "sample converged": "{} / {} of {}".format(
            *np.sum([c["converged"] for c in cells], axis=0), len(cells)
        ),
        "sample accuracy": "{:.2f} / {:.2f}".format(*np.mean([c["accuracy"] for c in cells], axis=0)),
        "worst objective": f"{max(c['objective'][0] / c['objective'][1] for c in cells):.3f}",
    }


def fit_line(outcome, peer, fits):
    ours, theirs = fits[outcome.method], fits[peer]
    predictions = [
        fit["predict_seconds"] for fit in fits.values() if fit is not ours and fit["predict_seconds"]
    ]
    return {
        "data": outcome.dataset,
        "peer": peer,
        "ours, s": f"{ours['seconds']:.3g}",
        "peer, s": f"{theirs['seconds']:.3g}" + ("" if theirs["converged"] else " (capped)"),
        "ratio": f"{theirs['seconds'] / ours['seconds']:.1f}",
        "objective": f"{ours['objective'] / theirs['objective']:.4f}",
        "test accuracy": f"{ours['accuracy']:.2f} / {theirs['accuracy']:.2f}",
        "prediction ratio": f"{min(predictions) / ours['predict_seconds']:.1f}",
    }


@click.command(help=__doc__)
@click.argument("results", type=click.Path(exists=True, path_type=Path))
@click.option("--also", multiple=True, metavar="DATA:PEER", help="Sample this grid too, fastest or not.")
def main(results, also):
    experiment, grids, fits = load_experiment(CONFIG), [], []
    with threadpool_limits(1):
        for outcome in read_run(results).outcomes:
            if outcome.status == "ok" and "-" not in outcome.method:
                lines, line = compare(experiment, outcome, results / "peers", also)
                grids, fits = grids + lines, [*fits, line]
    show("Whole grids", grids)
    show("One cold fit at the winner, and prediction", fits)
    for title, lines in ("grids", grids), ("fits", fits):
        fastest = {(line["data"], line["peer"].split("-")[0]): 1e9 for line in lines}
        for line in lines:
            key = line["data"], line["peer"].split("-")[0]
            fastest[key] = min(fastest[key], float(line["ratio"]))
        for kind, wanted in ("maps", False), ("RBF", True):
            if ratios := [ratio for (_, method), ratio in fastest.items() if (method == "kernel") == wanted]:
                print(f"\nGeometric mean, {title}, {kind}: {geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
