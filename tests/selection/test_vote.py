from itertools import product

import numpy as np

from sequela.selection.vote import Vote


def vote_on(marks, forced=None):
    """`marks` is columns × families × selectors."""
    marks = np.array(marks, dtype=bool)
    ballots = {f"family {f}": {f"selector {f}{s}": marks[:, f, s] for s in range(3)} for f in range(3)}
    return Vote(ballots, np.array(forced or [False] * len(marks)))


def by_family(*votes):
    return [[k < count for k in range(3)] for count in votes]


def test_four_votes_can_pass_where_five_fail():
    vote = vote_on([by_family(2, 2, 0), by_family(3, 1, 1)])
    assert vote.kept.tolist() == [True, False] and not vote.notes


def test_any_six_of_nine_votes_pass_and_no_three_do():
    marks = np.array(list(product([False, True], repeat=9)))
    kept = vote_on(marks.reshape(-1, 3, 3)).kept
    assert kept[marks.sum(axis=1) >= 6].all() and not kept[marks.sum(axis=1) <= 3].any()


def test_a_forced_column_joins_the_elected_without_a_vote():
    vote = vote_on([by_family(3, 3, 3), by_family(0, 0, 0), by_family(1, 1, 1)], [False, True, False])
    assert vote.kept.tolist() == [True, True, False]


def test_an_empty_vote_falls_back_on_the_forced_columns_or_else_the_most_voted():
    marks = [by_family(3, 1, 0), by_family(1, 0, 0), by_family(1, 1, 2)]
    forced, unforced = vote_on(marks, [False, True, False]), vote_on(marks)
    assert forced.kept.tolist() == [False, True, False] and "always_keep" in forced.notes[0]
    assert unforced.kept.tolist() == [True, False, True] and "most selectors" in unforced.notes[0]
