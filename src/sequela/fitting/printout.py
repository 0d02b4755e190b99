"""Trees and their conditions in words."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from sequela.data.columns import Column
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.questions import Questions


def condition_text(questions: Questions, question: int, route: int, columns: Sequence[Column]) -> str:
    """What is true of the rows to which a question gives this route."""
    column, cut = columns[questions.columns[question]], float(questions.cuts[question])
    taken = np.flatnonzero(questions.routes_of(question) == route).tolist()
    if math.isnan(cut):
        labels = [column.label(code) for code in taken]
        return (
            f"{column.name} = {labels[0]}"
            if len(labels) == 1
            else f"{column.name} in {{{', '.join(labels)}}}"
        )
    above = taken[0]
    if column.type == "ordered":
        return f"{column.name} {'≤>'[above]} {column.label(math.floor(cut))}"
    # "x < 62" is stored as "x ≤ the last float before 62", so the shorter number is the one meant.
    following = math.nextafter(cut, math.inf)
    if len(repr(following)) < len(repr(cut)):
        return f"{column.name} {'<≥'[above]} {following:.12g}"
    return f"{column.name} {'≤>'[above]} {cut:.12g}"


def rows_text(size: float) -> str:
    return f"{size:,.1f}".removesuffix(".0") + (" row" if size == 1 else " rows")


def tree_text(
    tree: DecisionTree, columns: Sequence[Column], leaf_text: Callable[[int], str] | None = None
) -> str:
    """One line for each node, indented by depth. By default a leaf shows its first value, as a risk."""
    lines = []
    waiting = [(0, 0, "all")]
    while waiting:
        node, depth, condition = waiting.pop()
        line = f"{'|  ' * depth}{condition} ({rows_text(tree.sizes[node])})"
        children = tree.children(node)
        if not children:
            line += f": {leaf_text(node)}" if leaf_text else f": risk {tree.values[node, 0]:.3f}"
        lines.append(line)
        question = int(tree.question_starts[node])
        for route, child in reversed(list(enumerate(children))):
            waiting.append((child, depth + 1, condition_text(tree.questions, question, route, columns)))
    return "\n".join(lines)
