"""The readable tree and the rule set, on hand-made examples."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sequela.core.errors import DamagedError
from sequela.model.forms.decision_tree import SPREAD, STAY, binary_tree
from sequela.model.forms.questions import UNPLACED, Questions
from sequela.model.forms.row_sets import HOLDS, list_rows, rows_meeting
from sequela.model.forms.votes import RuleSet

A, BLANK = np.array, np.nan
# x0 ≤ 5 leads to a split of the category x1, whose code 2 it has never seen.
TREE = binary_tree(
    left=A([2, -1, 3, -1, -1]),
    right=A([1, -1, 4, -1, -1]),
    columns=A([0, 0, 1, 0, 0]),
    cuts=A([5.0, 0, 0, 0, 0]),
    sides={2: A([0, 1, UNPLACED])},
    risks=A([0.5, 0.1, 0.2, 0.3, 0.4]),
    sizes=A([10, 3, 7, 2, 5]),
)
# x0 > 5 votes no; x1 = 0 and x0 ≤ 7 votes yes.
RULES = RuleSet(
    starts=A([0, 1, 3]),
    needs=A([0, 1, 2]),
    conditions=Questions(A([0, 1, 0]), A([5.0, np.nan, 7.0]), A([0, 2, 4, 6]), A([-1, 0, 0, -1, 0, -1])),
    classes=A([0, 1]),
    votes=A([0.6, 0.9]),
    sizes=A([50.0, 10.0]),
    default=0,
)


def test_blanks_and_unseen_codes_take_the_larger_branch():
    x = A([[6, 0], [5, 0], [5, 1], [BLANK, 0], [0, 2], [0, 77], [0, -1]])
    assert_array_equal(TREE(x)[:, 0], [0.1, 0.3, 0.4, 0.3, 0.4, 0.4, 0.4])


def test_a_blank_can_be_spread_by_size_or_stay_at_its_node():
    tree = replace(TREE, defaults=A([SPREAD, STAY, STAY, STAY, STAY]))
    assert_allclose(tree(A([[BLANK, 0], [BLANK, BLANK]]))[:, 0], [0.7 * 0.3 + 0.03, 0.7 * 0.2 + 0.03])


def test_rules_vote_and_a_blank_meets_no_condition():
    x = A([[9, 0], [0, 0], [6, 0], [BLANK, 0]])
    assert_allclose(RULES(x)[:, 0], [0, 1, 0.9 / (0.9 + 0.3), 0.5])
    assert_allclose(RULES.ballots(x), [-0.6, 0.9, 0.9, -0.5])


@pytest.mark.parametrize("levels", [2, 61, 62, 300])
def test_sets_of_rows_match_a_plain_look_up(levels):
    rng = np.random.default_rng(levels)
    routes, codes = rng.choice([HOLDS, UNPLACED], levels), rng.integers(-2, levels + 70, 1000)
    condition = Questions(A([0]), A([np.nan]), A([0, levels]), routes)
    _, found = list_rows(rows_meeting(codes[None].astype(float), condition))
    assert_array_equal(found, np.flatnonzero(np.isin(codes, np.flatnonzero(routes == HOLDS))))


@pytest.mark.parametrize(
    "damaged",
    [
        replace(TREE, child_starts=A([1, 1, 3, 5, 5, 5])),
        replace(TREE, child_starts=A([1, 3, 9, 5, 5, 5])),
        replace(TREE, question_starts=A([0, 2, 2, 2, 2, 2])),
        replace(TREE, defaults=A([2, 0, STAY, STAY, STAY])),
        replace(TREE, defaults=A([0, 0, 0, STAY, STAY])),
        replace(TREE, sizes=TREE.sizes[:2]),
        replace(TREE, questions=replace(TREE.questions, columns=A([0, 2]))),
        replace(TREE, questions=replace(TREE.questions, routes=A([0, 2, 0, 1, -1]))),
        replace(TREE, questions=replace(TREE.questions, starts=A([0, 2, 9]))),
        replace(RULES, needs=A([0, 1, 3])),
        replace(RULES, starts=A([0, 0, 3])),
        replace(RULES, classes=A([0, 2])),
    ],
)
def test_a_form_that_could_read_out_of_bounds_is_refused(damaged):
    assert TREE.width(2) == RULES.width(2) == 1
    with pytest.raises(DamagedError):
        damaged.width(2)
