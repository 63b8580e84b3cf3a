"""A run's progress on standard error: a bar on a terminal, and a line now and then anywhere else."""

import sys
from datetime import timedelta
from typing import Any, Self

import click

from svmbench.experiment.progress import Progress
from svmbench.report.scores import is_percent, spell
from svmbench.results.records import Outcome

# The time between updates, on a terminal and in a log. Neither is tuned.
TERMINAL_SECONDS = 0.2
LOG_SECONDS = 60


class Display(Progress):
    def __init__(self) -> None:
        super().__init__()
        self.shown = self.clock()
        self.bar: Any = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self.bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.BarColumn(20),
                progress.TextColumn("{task.description}", markup=False),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=1 / TERMINAL_SECONDS,
            )
            self.line = self.bar.add_task("starting", total=None)
            self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.bar:
            self.bar.stop()
            self.bar = None

    def summarise(self) -> None:
        self.on_message(
            f"Tasks: {self.computed:,} computed, {self.reused:,} reused, {self.failed:,} unfinished."
        )

    def on_message(self, message: str) -> None:
        if self.bar:
            self.bar.console.out(message, highlight=False)
        else:
            click.echo(message, err=True)

    def on_row(self, outcome: Outcome) -> None:
        score = ""
        if outcome.score is not None:
            unit = "%" if is_percent(outcome.metric) else ""
            score = f", {outcome.metric} {spell(outcome.metric, outcome.score)}{unit}"
        cause = "" if outcome.status == "ok" else f" {' '.join(outcome.notes)}".rstrip()
        self.on_message(f"{outcome.dataset} {outcome.method}: {outcome.status}{score}.{cause}")

    def on_download(self, label: str, done: int, total: int) -> None:
        if self._due() or label != self.current:
            self.current = label
            self._show(f"downloading {label}: {done / 1e6:,.0f} MB", done, total)

    def on_change(self) -> None:
        if self._due():
            done, planned = self.fits
            seconds = self.seconds_left
            left = "" if seconds is None else f", about {timedelta(seconds=round(seconds))} left"
            of = f" of {planned:,}" if planned else ""
            self._show(f"{done:,}{of} fits{left} ({self.current})", done, planned)

    def _due(self) -> bool:
        return self.clock() - self.shown >= (TERMINAL_SECONDS if self.bar else LOG_SECONDS)

    def _show(self, text: str, done: int, total: int) -> None:
        self.shown = self.clock()
        if self.bar:
            self.bar.update(self.line, description=text, completed=done, total=total or None)
        else:
            self.on_message(text)
