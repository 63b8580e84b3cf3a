"""The strategy that starts wide on few rows, and follows the best cells as the rows grow.

Candidates are dropped by paired comparisons on growing subsets, as in Krueger, Panknin and Braun, "Fast
cross-validation via sequential testing" (JMLR 16, 2015). The best cell moves as the rows grow, so on each
rung the search also climbs from the last winner to any neighbour that is better.
"""

from dataclasses import replace
from math import dist
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from svmbench.search.choice import Choice, Grid, Scored, Search
from svmbench.search.grid import Lattice, Point
from svmbench.search.objective import Objective
from svmbench.search.rungs import Rung
from svmbench.search.work import OUT_OF_TIME, Asking, Block, Failure

Steps = Asking[None]

# All are judgements, checked on traces of the search on generated and real data. None was fitted to a set.
NEGLIGIBLE = 0.0005  # a gain in merit that is not worth another fit
STILL_LEARNING = 0.02  # a gain in merit from one rung, beyond which more rows may well change the choice
CLEAR = 2  # standard errors
ABOVE_GUESSING = 4  # standard errors; more, since it is asked of the best of many cells
STEEPEST = 3  # the most by which a rung is expected to divide the errors; a checkerboard's fall by 2.4


class Mark(NamedTuple):
    """A cell's result on one rung."""

    merit: float
    slices: np.ndarray  # its merit on each slice of the scored rows; NaN where that is undefined
    scored: Scored


class Form(NamedTuple):
    """A candidate's latest result, and what it gained on the rung before, if it was there."""

    mark: Mark
    gain: float | None

    @classmethod
    def of(cls, history: list[Mark]) -> "Form":
        return cls(history[-1], history[-1].merit - history[-2].merit if len(history) > 1 else None)

    def prospect(self, leader: "Form", rungs_left: int) -> float:
        """Its lead at the end, if it goes on catching up at the same rate, as far as that can last."""
        catching_up = 0.0 if self.gain is None or leader.gain is None else max(self.gain - leader.gain, 0)
        steady = self.mark.merit - leader.mark.merit + rungs_left * catching_up
        return min(steady, self.best_prospect(leader, rungs_left))

    def best_prospect(self, leader: "Form", rungs_left: int) -> float:
        """Its lead at the end, if its errors fall as steeply as any do, and the leader's as they did."""
        errors = 1 - leader.mark.merit
        left = errors / (errors + leader.gain) if leader.gain and leader.gain > 0 else 1
        return errors * max(left, 1 / STEEPEST) ** rungs_left - (1 - self.mark.merit) / STEEPEST**rungs_left

    def may_overtake(self, leader: "Form", rungs_left: int, errors: float | None = None) -> bool:
        """Whether its prospect, plus `errors` standard errors, is a lead.

        By default it gets CLEAR of them, or none if only the last rung is left, which costs most.
        """
        errors = CLEAR * (rungs_left > 1) if errors is None else errors
        doubt = errors * standard_error(self.mark.slices - leader.mark.slices)
        return self.prospect(leader, rungs_left) + doubt >= 0


def standard_error(slices: np.ndarray) -> float:
    defined = slices[~np.isnan(slices)]
    return float(defined.std(ddof=1) / np.sqrt(len(defined))) if len(defined) > 1 else 0.0


def _is_better(mark: Mark, other: Mark, errors: float = 1) -> bool:
    return mark.merit - other.merit > max(NEGLIGIBLE, errors * standard_error(mark.slices - other.slices))


def search_adaptive(estimator: Any, grid: Grid, objective: Objective, rungs: list[Rung]) -> Search:
    """It stays within the grid."""
    ascent = Ascent(estimator, grid, objective, rungs, open_ended=False)
    while ascent.rungs_left and not ascent.settled:
        yield from ascent.next_rung()
    yield from ascent.finish()
    return ascent.choice()


class Ascent:
    """The state of one adaptive search. A race between several takes each up one rung at a time."""

    def __init__(
        self, estimator: Any, grid: Grid, objective: Objective, rungs: list[Rung], open_ended: bool
    ) -> None:
        self.lattice = Lattice(estimator, grid, open_ended)
        # With one rung, the wide pass is most of the work. It is thinned if the climb is free to go anywhere.
        self.halved = open_ended and len(rungs) == 1
        self.objective = objective
        self.rungs = rungs
        self.marks: list[dict[Point, Mark]] = []  # for each rung so far
        self.failures: dict[Point, Failure] = {}
        self.stuck = False  # whether a rung failed, so that no later one is tried
        self.settled = False  # whether the last rung would not change the choice

    @property
    def rungs_left(self) -> int:
        return 0 if self.stuck else len(self.rungs) - len(self.marks)

    @property
    def rung(self) -> Rung:
        return self.rungs[len(self.marks) - 1]

    @property
    def form(self) -> Form:
        """The form of the search as a whole, which goes by each rung's leader."""
        return Form.of([self.marks[rung][self._leader(rung)] for rung in range(len(self.marks))[-2:]])

    @property
    def flat(self) -> bool:
        """Whether no cell clearly beats a guess, so that these rows say nothing of where to look."""
        best = self.form.mark
        return best.merit <= self.rung.guess + ABOVE_GUESSING * standard_error(best.slices)

    def may_overtake(self, rival: "Ascent", errors: float | None = None) -> bool:
        """Whether any of its cells may yet pass the best of another search on the same rung."""
        forms = [self.form, *map(self._form, self._challengers())]
        return any(form.may_overtake(rival.form, self.rungs_left, errors) for form in forms)

    def next_rung(self) -> Steps:
        last = self._leader() if self.marks else None
        wide = last is None or (self.flat and not self.settled)
        thrifty = self.rungs_left == 1 and len(self.marks) > 1 and not wide  # the last rung costs most
        if last is None or wide:
            entrants = [*filter(None, [last]), *self.lattice.coarse(self.halved)]
        elif self.settled:
            entrants = self.lattice.window(last, coarse=False)  # a race compares it on equal rows
        else:
            beside = self._onward(last) if thrifty else self.lattice.beside(last)
            entrants = [*self._windows([last, *beside]), *self._challengers()]
        self.marks.append({})
        yield from self._score(entrants, self.lattice.can_cap)
        if self._rung_failed(last):
            self.marks.pop()
            self.stuck = True
        elif not self.settled and (len(self.marks) > 1 or not self.rungs_left):
            yield from self._climb(None if wide else last, thrifty)
            self.settled = self.rungs_left == 1 and self._has_settled()

    def finish(self) -> Steps:
        """Solve the leader to the end if it was capped, and so any cell that then takes its place."""
        finished = set()
        while self.lattice.can_cap and self.marks and (leader := self._leader()) not in finished:
            finished.add(leader)
            if not all(self.marks[-1][leader].scored.converged):
                yield from self._score([leader], capped=False)

    def choice(self) -> Choice:
        """Each cell as it stood on the last rung that it reached."""
        cells = {
            point: Scored(self.lattice.cell(point), failure=self.failures.get(point), rows=0)
            for point in (*self.lattice.given(), *self.failures)
        }
        cells |= {point: mark.scored for marks in self.marks for point, mark in marks.items()}
        return self.lattice.choice(cells, self._leader() if self.marks else None)

    def _leader(self, rung: int = -1) -> Point:
        marks = self.marks[rung]
        return min(marks, key=lambda point: (-marks[point].merit, not self.lattice.is_given(point), point))

    def _rung_failed(self, last: Point | None) -> bool:
        """Without the last winner, a rung counts only if some cell does as well as that one did."""
        marks = self.marks[-1]
        if not marks or last is None or last in marks:
            return not marks
        return marks[self._leader()].merit < self.marks[-2][last].merit

    def _windows(self, centres: list[Point]) -> list[Point]:
        return [point for centre in centres for point in self.lattice.window(centre)]

    def _onward(self, leader: Point) -> list[Point]:
        """The neighbours in the direction in which the leader last moved, but for any that falls behind."""
        scored = {self.lattice.line(point) for point in self.marks[-1]}

        def hopeful(point: Point) -> bool:
            form = self._form(point) if self.lattice.line(point) in scored else None
            return form is None or form.gain is None or form.may_overtake(self.form, 1, CLEAR)

        return list(filter(hopeful, self.lattice.beside(leader, behind=self._leader(-2))))

    def _climb(self, centre: Point | None, thrifty: bool) -> Steps:
        """Score the leader's neighbours for as long as the score rises. Those of `centre` are scored.

        A thrifty climb goes on only after a clear gain, and only in the direction that it took.
        """
        marks = self.marks[-1]
        while True:
            leader = self._leader()
            if centre in marks and not _is_better(marks[leader], marks[centre], CLEAR if thrifty else 1):
                return
            moved = centre is None or self.lattice.line(centre) != self.lattice.line(leader)
            beside = self.lattice.beside(leader, centre if thrifty else None) if moved or not thrifty else []
            sweeps = [point for point in beside if point not in marks]
            if not all(point in marks for point in self.lattice.window(leader, coarse=False)):
                sweeps.append(leader)
            wanted = self._windows(sweeps)
            centre = leader
            yield from self._score([point for point in wanted if point not in marks], self.lattice.can_cap)

    def _form(self, point: Point) -> Form:
        """The form of the best cell in a point's sweep. The latest rung must have scored that sweep."""
        line = self.lattice.line(point)
        sweeps = ([marks[p] for p in marks if self.lattice.line(p) == line] for marks in self.marks[-2:])
        return Form.of([max(sweep, key=attrgetter("merit")) for sweep in sweeps if sweep])

    def _challengers(self) -> list[Point]:
        """Cells away from the leader that stay in, each the best for some value of some parameter.

        After the first rung only the hopeless go, since a cell that is behind on few rows may be gaining
        fast. Later, one stays for each rung that is left, if it may overtake the leader.
        """
        marks = self.marks[-1]
        leader = self._leader()
        best: dict[tuple[int, int], Point] = {}
        for point in sorted(marks, key=lambda point: (-marks[point].merit, dist(point, leader), point)):
            for value in enumerate(self.lattice.line(point)):
                best.setdefault(value, point)
        near = {self.lattice.line(point) for point in (leader, *self.lattice.beside(leader))}
        others = [point for point in dict.fromkeys(best.values()) if self.lattice.line(point) not in near]
        front = self.form
        if len(self.marks) == 1:
            return [point for point in others if self._form(point).best_prospect(front, self.rungs_left) >= 0]
        hopeful = [point for point in others if self._form(point).may_overtake(front, self.rungs_left)]
        hopeful.sort(key=lambda point: -self._form(point).prospect(front, self.rungs_left))
        return hopeful[: self.rungs_left]

    def _has_settled(self) -> bool:
        """Whether the last winner is still as good as any, and no other cell is clearly set to pass it."""
        held = self.marks[-1].get(self._leader(-2))
        best, gain = self.form
        if held is None or self.flat or (gain or 0) > STILL_LEARNING or _is_better(best, held):
            return False
        challengers = map(self._form, self._challengers())
        return not any(form.may_overtake(self.form, 1, errors=-1) for form in challengers)

    def _score(self, points: list[Point], capped: bool) -> Steps:
        rung = self.rung
        merit = self.objective.merit
        like = Block([], capped, rung.folds, None if rung.whole else rung.rows, rung.slices)
        cells = yield from self.lattice.score([point for point in points if point not in self.failures], like)
        for point, cell in cells.items():
            if not cell.failure:
                slices = [np.nan if score is None else merit(score) for fold in cell.slices for score in fold]
                scored = replace(cell, rows=rung.rows, folds=rung.folds)
                self.marks[-1][point] = Mark(merit(cell.mean), np.array(slices), scored)
            elif cell.failure != OUT_OF_TIME:
                self.failures[point] = cell.failure
