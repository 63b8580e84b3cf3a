"""The adaptive search against our whole grids, other libraries' searches, and another checkout's `tune`.

Everything runs on one core. Each figure is kept in the folder as it comes, so the same command goes on from
there. The parts are grids, peers, covtype, tune and small; all run by default.
"""

import multiprocessing
import os
import re
import subprocess
import sys
import time
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean, geometric_mean

import click
import numpy as np
import yaml
from measure import remembered, show
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from svmbench.data.sample import numeric_part
from svmbench.data.sources import Catalogued, Generated, load
from svmbench.methods import C_GAMMA
from svmbench.peers import IntelKernel
from svmbench.results.store import Store

ROOT = Path(__file__).parents[1]
SPEED = ROOT / "configs" / "speed.yaml"
LARGE = ("a9a", "ijcnn1", "mnist38", "w8a")
METHODS = ("kernel", "poly2", "gauss2")
SMALL = yaml.safe_load((ROOT / "configs" / "lptsvm.yaml").read_text("utf-8"))["datasets"]
PATIENCE = 30  # times our own seconds, after which a peer is stopped
SAME = 0.1  # points of test accuracy within which a peer has caught up


def svmbench(*arguments, checkout=ROOT):
    """Run a checkout's real command. Returns the seconds, and all that it printed."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-P", "-m", "svmbench", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode > 1:  # 1 is a row that did not converge, which its record says
        raise click.ClickException(done.stderr)
    return time.perf_counter() - start, done.stdout + done.stderr


class Bench:
    def __init__(self, folder, speed, rows, data, methods, seeds, one_reference, old):
        self.folder = folder / f"{rows}-rows" if rows else folder
        self.speed = None if rows else speed
        self.subsample = {"rows": rows} if rows else {}
        self.data = data
        self.methods = methods or METHODS
        self.seeds = seeds or (0, 1, 2)
        self.one_reference = one_reference
        self.old = old
        self.folder.mkdir(parents=True, exist_ok=True)

    def chosen(self, names):
        return [name for name in names if not self.data or name in self.data]

    def searched(self, search, data, method, seed):
        """One row of the speed config, from an ordinary results folder."""
        ordinary = self.speed and (search, seed) == ("grid", 0)
        results = self.speed if ordinary else self.folder / f"{search}-{seed}-{data}"
        if not (outcome := Store(results).outcome(data, method)) or outcome.accuracy is None:
            config = SPEED if ordinary else self.config(search, data, seed)
            svmbench("run", config, "-j1", "-o", results, "--datasets", data, "--methods", method)
        return Store(results).outcome(data, method)

    def config(self, search, data, seed):
        config = yaml.safe_load(SPEED.read_text("utf-8"))
        config["datasets"] = [{"name": data} | self.subsample]
        config["methods"] = {name: config["methods"][name] | {"datasets": [data]} for name in METHODS}
        file = self.folder / f"{search}-{seed}-{data}.yaml"
        file.write_text(yaml.safe_dump(config | {"search": search, "seed": seed}), "utf-8")
        return file

    def grids(self):
        lines = []
        ratios = []
        losses = []
        for method, data in product(self.methods, self.chosen(LARGE)):
            ours = [self.searched("adaptive", data, method, seed) for seed in self.seeds]
            seeds = [0] if self.one_reference else self.seeds
            whole = [self.searched("grid", data, method, seed) for seed in seeds]
            seconds = [fmean(row.search_seconds for row in rows) for rows in (ours, whole)]
            accuracy = [fmean(row.accuracy for row in rows) for rows in (ours, whole)]
            ratios.append(seconds[1] / seconds[0])
            losses.append(accuracy[1] - accuracy[0])
            lines.append(
                {
                    "method": method,
                    "data": data,
                    "adaptive, s": f"{seconds[0]:.3g}",
                    "whole grid, s": f"{seconds[1]:.3g}",
                    "ratio": f"{ratios[-1]:.1f}",
                    "test accuracy": "{:.2f} / {:.2f}".format(*accuracy),
                    "by seed": ", ".join(f"{row.accuracy:.2f}" for row in ours),
                }
            )
        reference = "seed 0" if self.one_reference else "the same seeds"
        show(f"Adaptive at seeds {list(self.seeds)}, against the whole grid at {reference}", lines)
        print(f"\nGeometric mean: {geometric_mean(ratios):.1f}×.", end=" ")
        print(f"Points lost: {fmean(losses):.3f} on average, and {max(losses):.3f} on the worst row.")

    def peers(self):
        lines = []
        seed = self.seeds[0]
        for data, peer in product(self.chosen(LARGE), (halving, tpe)):
            ours = self.searched("adaptive", data, "kernel", seed)
            seconds = ours.search_seconds + ours.train_seconds
            source = Catalogued(name=data, **self.subsample)
            race = partial(chase, peer, source, seed, ours.accuracy - SAME, PATIENCE * seconds)
            found = remembered(self.folder, f"{data} {peer.__name__} {seed}", race)
            theirs = "none yet" if found["accuracy"] is None else f"{found['accuracy']:.2f}"
            lines.append(
                {
                    "data": data,
                    "peer": peer.__name__,
                    "ours, s": f"{seconds:.3g}",
                    "peer, s": f"{found['seconds']:.3g}",
                    "ratio": f"{'over ' * (found['end'] == 'stopped')}{found['seconds'] / seconds:.1f}",
                    "test accuracy": f"{ours.accuracy:.2f} / {theirs}",
                    "the peer": found["end"],
                }
            )
        show(f"Search and refit, to within {SAME} points of our test accuracy, on Intel's SVC", lines)

    def covtype(self):
        ours = self.searched("adaptive", "covtype", "kernel", self.seeds[0])
        line = {
            "winner": ", ".join(f"{name} = {value:g}" for name, value in ours.params.items()),
            "search, s": f"{ours.search_seconds:.3g}",
            "refit, s": f"{ours.train_seconds:.3g}",
            "both, in cold fits of the winner": f"{1 + ours.search_seconds / ours.train_seconds:.1f}",
            "test accuracy": f"{ours.accuracy:.2f}",
        }
        show("KERNEL on covtype", [line])

    def tune(self):
        names = self.chosen(["letter", "sparse"])
        self.compare_tunes("`tune` at its defaults; accuracy on a test file", names, self.seeds[:1])

    def small(self):
        names = [entry for entry in SMALL if isinstance(entry, str)]
        title = "`tune` on small tables; the saved method's nested score"
        self.compare_tunes(title, self.chosen(names), self.seeds)

    def compare_tunes(self, title, names, seeds):
        sides = {"now": ROOT} | ({"old": self.old} if self.old else {})
        found = {
            f"{name}, seed {seed}": [
                remembered(
                    self.folder, f"{name} {seed} tune {side}", partial(self.tuned, name, checkout, seed)
                )
                for side, checkout in sides.items()
            ]
            for name, seed in product(names, seeds)
        }
        found["mean"] = [
            {key: fmean(run[key] for run in side) for key in ("seconds", "accuracy")} | {"method": ""}
            for side in zip(*found.values(), strict=True)
        ]
        lines = [
            {
                "data": name,
                "seconds": " / ".join(f"{run['seconds']:.1f}" for run in runs),
                "ratio": f"{runs[-1]['seconds'] / runs[0]['seconds']:.1f}",
                "accuracy": " / ".join(f"{run['accuracy']:.2f}" for run in runs),
                "method": " / ".join(run["method"] for run in runs),
            }
            for name, runs in found.items()
        ]
        show(f"{title}; {' / '.join(sides)}", lines)

    def tuned(self, name, checkout, seed):
        model = self.folder / "tuned.model"
        # With a rare class the default metric is another, which 0.1.0's score could not be held against.
        options = "-j1", "-o", model, "--seed", seed, "--metric", "accuracy"
        tune = partial(svmbench, "tune", *options, checkout=checkout)
        train, test, few = self.files(name)
        if test or not (self.folder / f"warm {checkout.name}").exists():
            tune(few, "--folds", 2, "--test", few)  # so that no compilation is timed
            (self.folder / f"warm {checkout.name}").touch()
        seconds, printed = tune(train)
        method = re.search(r"^Saved (\w+)", printed, re.MULTILINE)[1]
        score = re.search(rf"^{method} {{2,}}([\d.]+)", printed, re.MULTILINE)
        if test:
            score = re.search(r"Accuracy: ([\d.]+)", svmbench("predict", model, test, checkout=checkout)[1])
        return {"seconds": seconds, "accuracy": float(score[1]), "method": method}

    def files(self, name):
        """The training rows, any test rows, and a few rows to warm up on, as LIBSVM text."""
        if name == "sparse":
            rows = load(Generated(name=name, generator=name, rows=40_000, features=2000, nonzeros=20)).train
            train, test = map(rows.take, np.split(np.arange(40_000), [30_000]))
        else:
            data = load(Catalogued(name=name))
            train, test = data.train, data.test if name == "letter" else None
        shuffled = np.random.default_rng(0).permutation(len(train.y))
        train = train.take(np.sort(shuffled[: self.subsample.get("rows")]))
        few = train.take(np.flatnonzero(train.y < 3)[:1500])
        files = [self.folder / f"{name}-{part}.svm" for part in ("train", "test", "few")]
        for file, sample in zip(files, (train, test, few), strict=True):
            if sample:
                X = numeric_part(sample.X)
                X = X if sparse.issparse(X) else np.where(np.isnan(X), np.nanmean(X, axis=0), X)
                dump_svmlight_file(X, sample.y, str(file), zero_based=False)
        return files[0], test and files[1], files[2]


def halving(svc, X, y, folds, seed):
    """Yields its one choice."""
    from sklearn.experimental import enable_halving_search_cv  # noqa: F401
    from sklearn.model_selection import HalvingGridSearchCV

    yield HalvingGridSearchCV(svc, C_GAMMA, cv=folds, refit=False, random_state=seed).fit(X, y).best_params_


def tpe(svc, X, y, folds, seed):
    """Yields each new best cell. A trial that is behind the median is pruned between folds."""
    import optuna

    def score(trial):
        cell = {name: axis[trial.suggest_int(name, 0, len(axis) - 1)] for name, axis in C_GAMMA.items()}
        scores = []
        for train, held in folds.split(X, y):
            scores.append(svc.set_params(**cell).fit(X[train], y[train]).score(X[held], y[held]))
            trial.report(fmean(scores), len(scores))
            if trial.should_prune():
                raise optuna.TrialPruned
        return fmean(scores)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    while True:
        study.optimize(score, n_trials=1)
        if study.best_trial.number == len(study.trials) - 1:
            yield {name: C_GAMMA[name][at] for name, at in study.best_params.items()}


def run_peer(peer, source, seed, connection):
    """Sends None as the search begins and pauses, and after each pause the refit's seconds and accuracy."""
    data = load(source, seed=seed)
    X, test = (sparse.csr_array(rows.X).toarray().astype(np.float32) for rows in (data.train, data.test))
    svc = IntelKernel()._solver()
    with threadpool_limits(1):
        connection.send(None)
        for cell in peer(svc, X, data.train.y, StratifiedKFold(5, shuffle=True, random_state=seed), seed):
            connection.send(None)
            start = time.perf_counter()
            svc.set_params(**cell).fit(X, data.train.y)
            connection.send((time.perf_counter() - start, 100 * svc.score(test, data.test.y)))


def chase(peer, source, seed, accuracy, limit):
    """The peer is told for free when its choice is good enough, and pays for only that choice's refit."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=run_peer, args=(peer, source, seed, theirs))
    process.start()
    theirs.close()
    searching = 0.0
    found = {"accuracy": None}
    try:
        ours.recv()
        while True:
            start = time.perf_counter()
            if not ours.poll(max(limit - searching, 0)):
                return found | {"seconds": limit, "end": "stopped"}
            ours.recv()
            searching += time.perf_counter() - start
            refit, found["accuracy"] = ours.recv()
            if found["accuracy"] >= accuracy or peer is halving:
                end = "caught up" if found["accuracy"] >= accuracy else "ended lower"
                return found | {"seconds": searching + refit, "end": end}
    finally:
        process.kill()
        process.join()


PARTS = ("grids", "peers", "covtype", "tune", "small")
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--folder", type=FOLDER, default="results/speed/adaptive", help="Where the figures are kept.")
@click.option("--speed", type=FOLDER, default="results/speed", help="The speed config's results, at seed 0.")
@click.option("--data", multiple=True, help="Only this data set.")
@click.option("--method", "methods", multiple=True, type=click.Choice(METHODS), help="Only this method.")
@click.option("--seed", "seeds", multiple=True, type=int, help="Only this seed; else 0, 1 and 2.")
@click.option("--one-reference", is_flag=True, help="Compare every seed with the whole grid of seed 0.")
@click.option("--old", type=FOLDER, help="Another checkout, whose `tune` is compared.")
@click.option("--rows", type=int, help="Try it out on this many rows of each set.")
def main(parts, **options):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    bench = Bench(**options)
    for part in parts or PARTS:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
