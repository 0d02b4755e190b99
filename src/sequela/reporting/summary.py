"""The verdict for a terminal or a notebook, and the model comparison as plain numbers."""

import textwrap
from typing import Any

from sequela.core.text import harmless
from sequela.reporting.document import Verdict
from sequela.reporting.facts import Results
from sequela.reporting.markup import render
from sequela.reporting.sections.verdict import verdict
from sequela.reporting.view import views

LINE_LENGTH = 100


def verdict_text(results: Results) -> str:
    """Wrapped plain text without control characters. It may hold brackets, so print it without markup."""
    notes = "\n".join(_wrapped(note, 0) for note in results["notes"])
    return "\n\n".join(filter(None, [notes, *(_as_text(verdict(view)) for view in views(results))]))


def verdict_html(results: Results) -> str:
    """A fragment that brings its own styles and leaves the page's alone."""
    return render("notebook.html", verdicts=[verdict(view) for view in views(results)])


def comparison_rows(results: Results) -> list[dict[str, Any]]:
    """One row for each outcome, horizon (None but for time to event), model and measure.

    Models go by the names of their columns of held-out predictions. What is not estimable is None.
    """
    return [
        {
            "outcome": outcome["name"],
            "horizon": at["horizon"],
            "model": model,
            "measure": measure,
            "estimate": estimate["value"],
            "lower": estimate["lower"],
            "upper": estimate["upper"],
        }
        for outcome in results["outcomes"]
        for at in outcome["assessment"]["performance"]
        for model, performance in at["models"].items()
        for measure, estimate in performance["measures"].items()
    ]


def _as_text(card: Verdict) -> str:
    lines = [_wrapped(card.title, 0), _wrapped(card.subtitle, 2), "", _wrapped(card.headline, 2)]
    if card.tiles:
        lines += ["", _wrapped(card.tiles_caption, 2)]
    label_width = max((len(tile.label) for tile in card.tiles), default=0)
    lines += [harmless(f"    {tile.label:{label_width}}  {tile.value.full_text}") for tile in card.tiles]
    for answer in card.answers:
        lines += ["", f"  {answer.question}", *(_wrapped(text, 4) for text in answer.sentences)]
    return "\n".join(lines)


def _wrapped(text: str, indent: int) -> str:
    margin = " " * indent
    return textwrap.fill(
        harmless(text), LINE_LENGTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
    )
