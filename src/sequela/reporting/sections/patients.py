"""Who was studied: the flow of rows, Table 1, the case mix beside the development cohort, and blanks."""

from collections.abc import Iterator, Sequence

from sequela.core.text import capitalised, counted, listed
from sequela.reporting.charts.diagrams import flow_chart
from sequela.reporting.document import Blocks, Cell, Figure, Folded, Paragraph, Row, Table, row
from sequela.reporting.numbers import (
    NO_VALUE,
    count_cell,
    count_text,
    decimals_for,
    estimate_cell,
    number,
    share_cell,
)
from sequela.reporting.view import View
from sequela.validation.facts import Characteristic, CohortFacts, Share, Summary

MOST_EXCLUSIONS_DRAWN, MOST_DESCRIBED = 12, 300
SMALL_COUNTS = (
    "To protect patients, a count from 1 to 4 reads <5, and one that would give it away is a range."
)


def flow(view: View) -> Blocks:
    cohort = view.outcome["cohort"]
    counts = cohort["flow"]
    analysed = f"{counted(counts['rows'], 'row')} analysed"
    if counts["patients"] != counts["rows"]:
        analysed += f", from {counted(counts['patients'], 'patient')}"
    groups = cohort["groups"][1:]
    end = [analysed, *(f"{capitalised(group['name'])}: {count_text(group['rows'])}" for group in groups)]
    exclusions = [f"{one['rows']:,} excluded: {one['reason']}" for one in counts["excluded"]]
    if len(exclusions) > MOST_EXCLUSIONS_DRAWN:
        rest = sum(one["rows"] for one in counts["excluded"][MOST_EXCLUSIONS_DRAWN:])
        exclusions[MOST_EXCLUSIONS_DRAWN:] = [f"{rest:,} excluded for the further reasons in the table"]
    start = f"{counted(counts['rows_in_file'], 'row')} in the file"
    note = "" if exclusions else "No row was excluded."
    yield Figure("patient-flow", "From the file to the analysis", flow_chart(start, exclusions, end), note)
    rows = [
        row("Rows in the file", count_cell(counts["rows_in_file"])),
        *(
            row(f"Excluded: {one['reason']}", count_cell(one["rows"]), emphasis="nested")
            for one in counts["excluded"]
        ),
        row("Rows analysed", count_cell(counts["rows"]), emphasis="strong"),
        row("Patients", count_cell(counts["patients"])),
    ]
    yield Folded(
        "The same as a table", [Table("patient-flow", "Every row of the file", ["Step", "Rows"], rows)]
    )
    if notes := view.outcome["reading_notes"]:
        table = Table("reading", "How untidy cells were read", ["Note"], [*map(row, notes)], layout="words")
        yield Folded(f"{counted(len(notes), 'note')} on reading the file", [table])


def characteristics(view: View) -> Blocks:
    cohort = view.outcome["cohort"]
    if text := _outcome_summary(view, cohort):
        yield Paragraph(text)
    if described := cohort["characteristics"]:
        groups = cohort["groups"][: len(described[0]["blank"])]
        header = [f"{capitalised(group['name'])} (n = {count_text(group['rows'])})" for group in groups]
        rows = [line for one in described for line in _lines([(one, k) for k in range(len(groups))])]
        note = f"Numbers are the median (quartiles), and levels the count (share). {SMALL_COUNTS}"
        if view.outcome["kind"] == "time" and len(groups) > 1:
            note += " The columns give the status at the end of follow-up, not at a horizon."
        if (total := len(view.outcome["candidate_predictors"])) > len(described):
            note += f" Only the first {len(described):,} of {total:,} predictors are described."
        yield Table(
            "characteristics",
            "The patients",
            ["Characteristic", *header],
            rows,
            note,
            most_rows=MOST_DESCRIBED,
        )
    if development := view.outcome.get("development_cohort"):
        yield from _case_mix(view, development)


def _case_mix(view: View, development: CohortFacts) -> Blocks:
    cohort = view.outcome["cohort"]
    if text := _outcome_summary(view, development):
        yield Paragraph(f"In the cohort that the model was made from: {text[0].lower()}{text[1:]}")
    before = {one["column"]: one for one in development["characteristics"]}
    pairs = [(before[one["column"]], one) for one in cohort["characteristics"] if one["column"] in before]
    header = [
        f"Development (n = {development['flow']['rows']:,})",
        f"This cohort (n = {cohort['flow']['rows']:,})",
    ]
    yield Table(
        "case-mix",
        "Case mix: the development cohort and this one",
        ["Characteristic", *header],
        [line for then, now in pairs for line in _lines([(then, 0), (now, 0)])],
        "A model ranks less well among patients who are more alike, even when it is right. "
        f"A dash marks a level that is absent or rare. {SMALL_COUNTS}",
        most_rows=MOST_DESCRIBED,
    )


def _outcome_summary(view: View, cohort: CohortFacts) -> str:
    summary = cohort["outcome"]
    if view.outcome["kind"] == "binary":
        events = [count_text(group["rows"]) for group in cohort["groups"] if group["name"] == "event"]
        return f"The event occurred in {(events or ['none'])[0]} of {counted(cohort['flow']['rows'], 'row')}."
    parts = []
    if summary and summary["median"] is not None:
        median = _median_cells([summary])[0].full_text.replace("(", "(quartiles ")
        if view.is_risk:
            parts.append(
                f"The median time to an event or censoring was {median} {view.outcome['time_unit']}."
            )
        else:
            mean, spread = number(summary["mean"]), number(summary["sd"])
            parts.append(f"The score had a mean of {mean} (SD {spread}) and a median of {median}.")
    if cohort["incidence"]:
        risks = [
            estimate_cell(one["risk"], "percent").full_text + view.by(one["horizon"])
            for one in cohort["incidence"]
        ]
        parts.append(f"The cumulative incidence (Aalen–Johansen) was {listed(risks)}.")
    return " ".join(parts)


def _lines(columns: Sequence[tuple[Characteristic, int]]) -> Iterator[Row]:
    """One characteristic's rows. Each column of the table is one group of one cohort's description."""
    first = columns[0][0]
    name = f"{first['column']}, {first['unit']}" if first["unit"] else first["column"]
    if all(one["summaries"] for one, _ in columns):
        yield row(name, *_median_cells([one["summaries"][group] for one, group in columns]), emphasis="group")
    else:
        yield row(name, emphasis="group")
    shares = [{level["label"]: level["cells"][group] for level in one["levels"]} for one, group in columns]
    for label in dict.fromkeys(label for column in shares for label in column):
        cells = (share_cell(column[label]) if label in column else NO_VALUE for column in shares)
        yield row(label, *cells, emphasis="nested")
    blanks: list[Share] = [one["blank"][group] for one, group in columns]
    if any(blank["count"] != 0 for blank in blanks):
        yield row("Blank", *map(share_cell, blanks), emphasis="nested")


def _median_cells(summaries: list[Summary]) -> list[Cell]:
    """Rounded alike, to the fewest decimals that keep three significant figures."""
    triples = [(one["median"], one["lower_quartile"], one["upper_quartile"]) for one in summaries]
    known = [value for triple in triples for value in triple if value is not None]
    decimals = decimals_for(*known)
    while decimals and all(round(value, decimals - 1) == round(value, decimals) for value in known):
        decimals -= 1
    # Without thousands separators, calendar years read as years.
    texts = [[number(value, decimals).replace(",", "") for value in triple] for triple in triples]
    return [Cell(median, "" if median == NO_VALUE else f"({low} to {high})") for median, low, high in texts]


def missing_data(view: View) -> Blocks:
    missing = view.outcome["cohort"]["missing"]
    if not view.outcome["cohort"]["characteristics"]:
        return
    if not missing["columns"]:
        yield Paragraph("No predictor had a blank cell.")
        return
    share = f"{missing['blank_cells']:.0%}" if missing["blank_cells"] else "under 1%"
    yield Paragraph(
        f"Blanks occur in {counted(len(missing['columns']), 'predictor')}, and make up {share} of all "
        f"predictor cells. Rows with no blank at all: {share_cell(missing['complete_rows']).full_text}."
    )
    rows = [row(column["column"], share_cell(column)) for column in missing["columns"]]
    yield Table("missing-data", "Blank cells", ["Predictor", "Blank"], rows, SMALL_COUNTS)
