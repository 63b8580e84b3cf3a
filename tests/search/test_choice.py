from svmbench.search.choice import drive
from svmbench.search.grid import Tie
from svmbench.search.objective import Objective
from svmbench.search.strategies import search_grid
from svmbench.search.work import Failure


class Sweeper:
    path = ("C",)

    def sweep(self): ...


def search(grid, answer, estimator=None, objective=Objective):
    """`answer(capped, **cell)` gives a score and whether it converged, or a Failure."""
    batches = []

    def score(blocks):
        batches.append(blocks)
        for block in blocks:
            answers = [answer(block.capped, **cell) for cell in block.cells]
            failures = [a for a in answers if isinstance(a, Failure)]
            yield failures[0] if failures else [[(score, 0.0, done, [])] for score, done in answers]

    return drive(search_grid(estimator or Sweeper(), grid, objective()), score), batches


def test_a_block_is_an_ascending_path_and_ties_go_to_the_smaller_c_then_gamma():
    def answer(capped, C, gamma):
        return (80 if (C, gamma) == (1, 1) else 90 + 1e-13 * C), True

    choice, [blocks] = search({"gamma": [3, 1, 2], "C": [4, 1, 2, 2]}, answer)
    assert [block.cells for block in blocks] == [[{"C": C, "gamma": g} for C in (1, 2, 4)] for g in (1, 2, 3)]
    assert choice.winner.params == {"C": 1, "gamma": 2}
    assert choice.edge_note == "the winner lies on the grid's edge, at the smallest C"
    assert choice.incomplete_note is None


def test_a_plain_classifier_gets_one_uncapped_cell_a_block_and_unordered_values_keep_their_order():
    choice, [blocks] = search({"C": [1, 2], "w": [{0: 2}, None]}, lambda *_, **cell: (90, False), object())
    assert [(len(block.cells), block.capped) for block in blocks] == [(1, False)] * 4
    assert choice.winner.params == {"C": 1, "w": {0: 2}}
    assert choice.unconverged_cells == 4


def test_capped_contenders_are_finished_until_the_winner_stands():
    early, final = {1: 89.0, 2: 89.2, 3: 90.0, 4: 70.0}, {2: 89.4, 3: 88.0}

    def answer(capped, C):
        return (early[C], C == 1) if capped else (final[C], True)

    choice, batches = search({"C": [1, 2, 3, 4]}, answer)
    assert [[cell["C"] for cell in block.cells] for [block] in batches] == [[1, 2, 3, 4], [3], [2]]
    assert (choice.winner.params, choice.winner.mean, choice.edges) == ({"C": 2}, 89.4, {})
    assert choice.unconverged_cells == 1


def test_a_flat_grid_that_never_converges_ends():
    choice, batches = search({"C": [1, 2], "gamma": [1, 2]}, lambda *_, **cell: (97, False))
    assert len(batches) == 2
    assert (choice.winner.params, choice.unconverged_cells) == ({"C": 1, "gamma": 1}, 4)


def test_failures_are_reported_and_the_rest_still_choose():
    def answer(capped, C, gamma):
        return (90 + C, False) if capped and gamma == 2 else Failure("too slow", "timeout")

    choice, _ = search({"C": [1, 2], "gamma": [1, 2]}, answer)
    assert (choice.winner.params, choice.winner.converged) == ({"C": 2, "gamma": 2}, [False])
    assert choice.incomplete_note == "incomplete grid: 2 of 4 cells failed (too slow)"


def test_the_objective_says_which_way_is_better():
    class Loss(Objective):
        def merit(self, score):
            return -score

    choice, _ = search({"C": [1, 2, 3]}, lambda capped, C: ((C - 2) ** 2, True), objective=Loss)
    assert choice.winner.params == {"C": 2}


def test_no_score_means_no_winner():
    assert search({"C": [1]}, lambda *_, **cell: Failure("no"))[0].winner is None
    assert search({}, lambda capped: (None, True))[0].failures == [Failure("the metric is undefined")]


def test_a_tied_parameter_follows_its_leader_which_then_cannot_vary_in_a_sweep():
    choice, [blocks] = search({"C": [1, 2], "D": [Tie("C")]}, lambda capped, C, D: (D, True))
    assert [block.cells for block in blocks] == [[{"C": 1, "D": 1}], [{"C": 2, "D": 2}]]
    assert choice.winner.params == {"C": 2, "D": 2}


def test_values_with_no_useful_ratio_are_searched():
    for values in ([2**60, 2**60 + 1], [1, float("inf")], [1, float("nan")]):
        assert len(search({"seed": values}, lambda *_, **cell: (90, True))[0].cells) == 2
