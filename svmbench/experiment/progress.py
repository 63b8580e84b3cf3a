"""How far a run has come, and how long the rest may take."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from svmbench.execution.tasks import Done
from svmbench.results.records import Outcome
from svmbench.search.work import Failure


@dataclass
class Tally:
    """The fits of one row."""

    name: str
    planned: int  # fits
    size: int  # training rows; until one of its fits is timed, their cost is taken to be in proportion
    foreseen: bool = True  # an adaptive search does more than was planned, and cannot say how much
    ended: int = 0
    timed: int = 0
    seconds: float = 0.0

    @property
    def left(self) -> int:
        return max(self.planned - self.ended, 0)


class Progress:
    """Counts tasks and fits. A display overrides the methods that begin with `on_`."""

    def __init__(self) -> None:
        self.rows: list[Tally] = []
        self.computed = 0
        self.reused = 0
        self.failed = 0
        self.current = ""
        self.clock: Callable[[], float] = time.monotonic
        self.started = self.clock()

    def on_download(self, label: str, done: int, total: int) -> None: ...

    def on_message(self, message: str) -> None: ...

    def on_change(self) -> None: ...

    def on_row(self, outcome: Outcome) -> None: ...

    def begin(self, rows: list[Tally]) -> None:
        self.rows = rows
        self.started = self.clock()

    def task_ended(self, row: int, fits: int, result: Done | Failure, fresh: bool) -> None:
        tally = self.rows[row]
        tally.ended += fits
        self.current = tally.name
        if isinstance(result, Failure):
            self.failed += 1
        elif fresh:
            self.computed += 1
            tally.timed += fits
            tally.seconds += result.seconds
        else:
            self.reused += 1
        self.on_change()

    def row_ended(self, row: int, outcome: Outcome) -> None:
        tally = self.rows[row]
        if not tally.foreseen:
            tally.planned = tally.ended
        tally.ended = tally.planned
        tally.foreseen = True
        self.on_row(outcome)

    @property
    def fits(self) -> tuple[int, int]:
        """Those that have ended, and those planned, or 0 if that is not known."""
        if not all(row.foreseen for row in self.rows):
            return sum(row.ended for row in self.rows), 0
        planned = sum(row.planned for row in self.rows)
        return planned - sum(row.left for row in self.rows), planned

    @property
    def seconds_left(self) -> float | None:
        """A row goes by its own timed fits. One that has none goes by the others', scaled by size."""
        # If a row's search was stored, only its cold refits are timed, and those overstate a sweep's cost.
        typical = [row for row in self.rows if row.seconds and 10 * row.timed >= row.ended]
        if not typical or not all(row.foreseen for row in self.rows):
            return None
        pace = sum(row.seconds for row in typical) / sum(row.timed * row.size for row in typical)
        left = sum(
            row.left * (row.seconds / row.timed if row.timed else pace * row.size) for row in self.rows
        )
        return left * (self.clock() - self.started) / sum(row.seconds for row in self.rows)
