"""What a fitted StackNet tells the report: the votes, the layers, and each adjustment that applied."""

import math

from sequela.recipes.details import CandidateFacts, ColumnVotes, StackNetDetails
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.recipes.stacknet.regressors import RACE_ABOVE_ROWS
from sequela.selection.vote import Vote
from sequela.stacking.contest import Contest
from sequela.stacking.layers import Layer, StackNet
from sequela.stacking.tuning import Tuned


def details(
    columns: list[str], vote: Vote, net: StackNet, contest: Contest, options: StackNetOptions
) -> StackNetDetails:
    return {
        "settings": options.settings,
        "inner_folds": len(contest.folds) // options.repeats,
        "families": {family: list(ballots) for family, ballots in vote.ballots.items()},
        "votes": [_column_votes(name, column, vote) for column, name in enumerate(columns)],
        "layers": [[_facts(tuned, net) for tuned in layer.values()] for layer in net.layers],
    }


def member_weights(net: StackNet) -> dict[str, float]:
    """By title. Those that feed a higher layer have weight 0; one of weight 0 at the top is no member."""
    return {
        tuned.title: net.weights.get(name, 0.0)
        for layer in net.layers
        for name, tuned in layer.items()
        if net.weights.get(name) != 0
    }


def notes(vote: Vote, first: Layer, contest: Contest, options: StackNetOptions) -> tuple[str, ...]:
    said = []
    if options.impute_within:
        said.append(f"Blanks were filled within groups of {' × '.join(options.impute_within)}.")
    said += [*vote.notes, *(note for one in first.values() if one.fitted for note in one.fitted.notes)]
    if len(contest.folds) < options.folds * options.repeats:
        said.append(f"Tuning used fewer than {options.folds} inner folds, for want of patients.")
    if contest.race:
        said.append(f"With over {RACE_ABOVE_ROWS:,} rows, clearly beaten settings skipped the later folds.")
    return tuple(said)


def _column_votes(name: str, column: int, vote: Vote) -> ColumnVotes:
    return {
        "column": name,
        "selectors": [
            selector
            for ballots in vote.ballots.values()
            for selector, chosen in ballots.items()
            if chosen[column]
        ],
        "families": [family for family, chosen in vote.families.items() if chosen[column]],
        "forced": bool(vote.forced[column]),
        "kept": bool(vote.kept[column]),
    }


def _facts(tuned: Tuned, net: StackNet) -> CandidateFacts:
    return {
        "name": tuned.name,
        "title": tuned.title,
        "setting": tuned.setting,
        "inner_score": math.sqrt(tuned.loss),
        "weight": net.weights.get(tuned.name),
    }
