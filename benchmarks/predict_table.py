"""`svmbench predict` on large CSV files, against `pandas.read_csv` alone.

usage: python benchmarks/predict_table.py [MEGABYTES]

Both run in this process, after a first call has paid for imports and compilation, so start-up is left out.
Each figure is the least CPU time of three runs, taken in turn.
"""

import csv
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from svmbench.cli import main

ROWS = 2000  # distinct rows, which a large file repeats
TABLES = {  # numeric columns, text columns, and quoting
    "numeric": (20, 0, csv.QUOTE_MINIMAL),
    "wide": (2000, 0, csv.QUOTE_MINIMAL),
    "text and gaps": (12, 8, csv.QUOTE_MINIMAL),
    "quoted text": (12, 8, csv.QUOTE_NONNUMERIC),
}
EXTRAS = ("--decisions", "--probabilities")


def table(numeric: int, text: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, numeric)).round(6)).add_prefix("x")
    labels = np.where(frame.x0 + rng.normal(size=ROWS) > 0, "yes", "no")
    for column in range(text):
        frame[f"t{column}"] = rng.choice(["north", "south", "east", "west", "far away"], ROWS)
    if text:
        frame = frame.mask(rng.random(frame.shape) < 0.05)
    return pd.concat([frame, pd.Series(labels, name="label")], axis=1)


def svmbench(*arguments: object) -> None:
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    if result.exit_code:
        raise SystemExit(result.output)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(folder: Path, frame: pd.DataFrame, megabytes: float, quoting: int) -> np.ndarray:
    small = folder / "small.csv"
    large = folder / "large.csv"
    model = folder / "model"
    frame[:100].to_csv(small, index=False)
    header, rows = frame.to_csv(index=False, quoting=quoting).split("\n", 1)
    large.write_text(f"{header}\n" + rows * max(round(megabytes * 1e6 / len(rows)), 1))
    svmbench("tune", small, "--methods", "linear", "--folds", 2, "--probability", "-j", 1, "-o", model)
    svmbench("predict", model, small, *EXTRAS)
    predict = partial(svmbench, "predict", model, large, "-o", folder / "answers.csv")
    contenders = (partial(pd.read_csv, large), predict, partial(predict, *EXTRAS))
    return np.min([[cpu_seconds(work) for work in contenders] for _ in range(3)], axis=0)


if __name__ == "__main__":
    megabytes = float(sys.argv[1]) if sys.argv[1:] else 92
    print(f"{'table':<15}{'pandas':>8}{'predict':>18}  with {' '.join(EXTRAS)}")
    for name, (numeric, text, quoting) in TABLES.items():
        with tempfile.TemporaryDirectory() as folder:
            pandas, *ours = measure(Path(folder), table(numeric, text), megabytes, quoting)
        print(f"{name:<15}{pandas:6.2f} s" + "".join(f"{s:9.2f} s ({s / pandas:3.1f}×)" for s in ours))
