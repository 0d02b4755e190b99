"""A list, by TRIPOD+AI's item numbers, of where the report helps and what the author still owes."""

import csv
from importlib.resources import files

from sequela.reporting.document import Blocks, Cell, Paragraph, Table, row


def tripod(purpose: str, present: set[str]) -> Blocks:
    """`present` holds the titles of the report's sections: an item points only to those."""
    rows = []
    for item in tripod_items():
        if item["purposes"] and purpose not in item["purposes"].split():
            rows.append(row(item["item"], item["topic"], "Does not apply to this kind of study"))
            continue
        where = [title for title in item["sections"].split(";") if title in present]
        owed = item["owed"] or ("" if where else "All of it, if it applies.")
        rows.append(row(item["item"], item["topic"], ", ".join(where), Cell(owed, marked=bool(owed))))
    yield Paragraph(
        "TRIPOD+AI (Collins and others, BMJ 2024) lists what a paper on a prediction model should report. "
        "This list follows its numbers in Sequela's own words. It is an aid to writing and no claim that a "
        "paper meets the guideline: fill in the official checklist."
    )
    header = ["Item", "Topic", "Where this report helps", "What the author still owes"]
    yield Table("tripod-ai", "TRIPOD+AI items", header, rows, layout="words")


def tripod_items() -> list[dict[str, str]]:
    text = files("sequela.reporting").joinpath("templates/tripod.txt").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines(), delimiter="|"))
