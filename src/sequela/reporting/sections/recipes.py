"""Each recipe's own figures and tables."""

from collections.abc import Iterable
from typing import Any

from sequela.core.text import capitalised, counted, listed
from sequela.recipes.details import (
    AutoDetails,
    CandidateFacts,
    ColumnVotes,
    PrunedStackDetails,
    StackNetDetails,
)
from sequela.reporting.charts.axes import Axis
from sequela.reporting.charts.diagrams import Node, layer_chart
from sequela.reporting.charts.heat_maps import removal_chart
from sequela.reporting.charts.rows import Bar, bar_chart
from sequela.reporting.charts.sheet import BLUE, GREY, VERMILION
from sequela.reporting.document import Blocks, Cell, Figure, Folded, Paragraph, Row, Table, row
from sequela.reporting.numbers import decimals_for, exact, number, number_cell

MOST_BARS = 30
OPTIMISTIC = (
    "Inner scores are optimistic, because they chose the settings. Quote the model comparison instead."
)
_DIRECTIONS = {"higher risk": BLUE, "lower risk": VERMILION, None: GREY}


def auto_blocks(details: AutoDetails) -> Blocks:
    candidates = sorted(details["candidates"], key=lambda one: -(one["weight"] or 0))
    bars = [
        Bar(one["title"], weight, BLUE, f"{weight:.0%}") for one in candidates if (weight := one["weight"])
    ]
    if bars:
        note = f"The prediction blends {len(bars)} of the {counted(len(candidates), 'candidate')}."
        yield Figure("members", "The members and their weights", bar_chart(bars, Axis("Weight", True)), note)
    yield _candidates(candidates, details["inner_measure"], "Weight")


def stacknet_blocks(details: StackNetDetails) -> Blocks:
    kept = sum(vote["kept"] for vote in details["votes"])
    yield _votes(details)
    layers = [
        [Node(one["title"], f"inner RMSE {number(one['inner_score'])}", one["weight"]) for one in layer]
        for layer in details["layers"]
    ]
    yield Figure(
        "layers",
        "The layers and their weights",
        layer_chart(counted(kept, "selected column"), layers),
        f"Each layer sees the selected columns and the predictions of the layer before it. {OPTIMISTIC}",
    )
    members = [one for layer in details["layers"] for one in layer]
    yield Folded("The members' settings", [_candidates(members, "RMSE", "Weight")])


def _votes(details: StackNetDetails) -> Table:
    families = details["families"]
    header = [
        title
        for family, selectors in families.items()
        for title in [*selectors, f"{capitalised(family)} family"]
    ]
    votes = sorted(details["votes"], key=lambda vote: (not vote["kept"], -len(vote["selectors"])))
    return Table(
        "votes",
        "The votes of each selector and family",
        ["Column", *header, "Kept"],
        [_vote_row(vote, families) for vote in votes],
        "● marks a selector's vote and ✓ a family's. A family keeps a column that two of its three selectors "
        "chose, and a column is kept when two of the three families keep it, or when the study forces it.",
        "matrix",
    )


def _vote_row(vote: ColumnVotes, families: dict[str, list[str]]) -> Row:
    cells = []
    for family, selectors in families.items():
        cells += [Cell("●" if selector in vote["selectors"] else "") for selector in selectors]
        cells.append(Cell("✓" if family in vote["families"] else "", marked=True))
    kept = "forced" if vote["forced"] else "yes" if vote["kept"] else "no"
    return row(vote["column"], *cells, kept, emphasis="group" if vote["kept"] else "plain")


def pruned_stack_blocks(details: PrunedStackDetails) -> Blocks:
    members = [one["title"] for one in details["candidates"] if one["weight"] is not None]
    yield Paragraph(
        f"Of {counted(len(details['candidates']), 'classifier')}, {listed(members)} stayed. The logit of "
        f"the risk is {number(details['intercept'], 3)} plus each one's probability times its coefficient."
    )
    yield _candidates(details["candidates"], "AUC", "Coefficient")
    if len(details["removal"][0]["names"]) > 1:
        yield Figure(
            "removal",
            "Correlations between the classifiers, step by step",
            removal_chart(details["removal"]),
            f"Correlations of {correlated(details)}: warm is positive, cold negative, darker stronger. "
            f"While the highest (outlined) exceeds {exact(details['threshold'])} and more than two "
            "classifiers remain, the one of that pair that is more like the rest is removed.",
        )
    yield from _ranked_importance(details)


def correlated(details: PrunedStackDetails) -> str:
    return "out-of-fold probabilities" if details["correlate"] == "predictions" else "the inner folds' AUCs"


def _ranked_importance(details: PrunedStackDetails) -> Blocks:
    ranked = details["importance"]
    knee = sum(one["within_knee"] for one in ranked)
    bars = [
        Bar(one["column"], one["importance"], _DIRECTIONS[one["direction"]], one["direction"] or "")
        for one in ranked
    ]
    note = (
        f"The members' own importance {details['aggregate']}, weighted by the size of their coefficients. "
        f"The knee comes after {counted(knee, 'predictor')}. The direction is that of a higher value in the "
        "plain logistic regression; a category (grey) has none. It comes from the training rows, and is "
        "not causal."
    )
    if len(details["model_free"]) > 1:
        note += f" {listed(details['model_free'])} have no importance of their own, and share one ranking."
    if len(bars) > MOST_BARS:
        note += f" Only the first {MOST_BARS} of {len(bars):,} are drawn."
    caption = "Ranked importance"
    yield Figure("ranked-importance", caption, bar_chart(bars[:MOST_BARS], Axis("Importance"), knee), note)
    rows = [
        row(
            one["column"],
            number_cell(one["importance"], 2),
            one["direction"] or "",
            "Yes" if one["within_knee"] else "No",
        )
        for one in ranked
    ]
    header = ["Predictor", "Importance", "Direction", "Within the knee"]
    yield Folded("The ranking as a table", [Table("ranked-importance", caption, header, rows)])


def _candidates(candidates: Iterable[CandidateFacts], measure: str, weight: str) -> Table:
    rows = [
        row(
            one["title"],
            number_cell(one["weight"], 3),
            number_cell(one["inner_score"], decimals_for(one["inner_score"]) + 1),
            _setting(one["setting"]),
        )
        for one in candidates
    ]
    header = ["Candidate", weight, f"Inner {measure} (optimistic)", "Setting"]
    note = f"A dash marks a candidate with no direct part in the prediction. {OPTIMISTIC}"
    return Table("candidates", "The candidates", header, rows, note, "words")


def _setting(setting: dict[str, Any]) -> str:
    values = {key: f"{value:.3g}" if isinstance(value, float) else value for key, value in setting.items()}
    return ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in values.items())
