"""A unit of work, and what an executor of such units must offer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple, Protocol

from svmbench.search.agenda import Report
from svmbench.search.work import Failure

DIED = "the worker process died"
TICK = 0.1  # seconds between looks at a running task
UNTIMED = "svmbench:untimed"  # the Numba event during which a task's clock and its time limit stand still
OUT_OF_MEMORY = 12  # the exit code of a worker that had no room to receive its data


@dataclass(frozen=True)
class Task:
    """A pure function of a data set. The key is a digest of everything that affects its value."""

    key: str
    work: Callable[..., Any]  # gives plain JSON; with `parts`, it takes those too, and yields JSON for each
    warm_up: Callable[[Any], None]
    kind: str  # a worker warms up once for each kind
    data: str  # the data set's name
    seed: int
    memory: int
    threads: int
    time_limit: float | None
    keeps_timeout: bool = False  # whether reaching the time limit is a result, and is stored as one
    fits: int = 1  # that it adds to the progress
    deadline: float = inf  # on the wall clock; it is stopped then, or never started
    advice: str = ""  # what to change if it does not fit in memory
    unstored: str = ""  # an entry of the value that need not be JSON, since it is only handed back
    parts: tuple[int, ...] = ()  # if any, the value is `Parts`, and the time limit is for each
    divisible: bool = False  # whether its parts give the same values however they are shared out
    elastic: bool = False  # whether it may borrow idle cores, since no table says how many threads it had


class Done(NamedTuple):
    value: Any
    seconds: float  # without the warm-up and compilation


class Executor(Protocol):
    capacity: int  # how many calls of `run` it takes to keep every worker busy

    @property
    def task_budget(self) -> int:
        """The bytes that one task may have."""

    def run(self, task: Task, data: Any, report: Report | None = None) -> Done | Failure:
        """Block until the task ends. Many threads call this at once.

        A divisible task gives `report` its parts as they finish, and those are left out of the result.
        """

    def has_room(self, tasks: Sequence[Task]) -> bool:
        """Whether all these can run at once. Always False where a running task cannot give up its parts."""

    def release(self, data: str) -> None:
        """No further task will need this data set."""

    def machine(self) -> dict[str, Any]:
        """The record of where tasks run."""

    def close(self) -> None:
        """Stop all work, at once."""


def over_budget(task: Task, budget: int) -> Failure | None:
    if task.memory <= budget:
        return None
    cause = f"it needs about {size_text(task.memory)}; the memory budget is {size_text(budget)}"
    return Failure(cause + task.advice, "skipped")


def size_text(size: float) -> str:
    if size >= 1e15:
        return f"{size / 1e9:.1e} GB"
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"
