"""What the report says about how a column was read. It quotes no rare free text and names no row."""

from sequela.core.arrays import Bools
from sequela.core.privacy import FEWEST_SHOWN
from sequela.core.text import listed
from sequela.data.reading.numbers import is_number, may_group_by_point
from sequela.data.reading.spelling import as_text, quoted
from sequela.data.suspects.headers import names_follow_up
from sequela.data.suspects.missing_codes import suspect_codes
from sequela.study.intake.source import Read, Source, how_many, table_of


def reading_notes(source: Source, read: Read, rows: Bools) -> list[str]:
    column, notes = read.column, []
    if read.coded.remarks:
        if placeholders := {
            remark.text for row, remark in read.coded.remarks_by_row("placeholder") if rows[row]
        }:
            cells = how_many(read.coded.remarked("placeholder") & rows, "cell")
            notes.append(
                f"placeholders ({listed(map(quoted, sorted(placeholders)))}) were read as blank in {cells}"
            )
        if (bounds := read.coded.remarked("bound") & rows).any():
            notes.append(
                f"bounds (with a sign such as > or <) were read as their number in {how_many(bounds, 'cell')}"
            )
        if (declared := read.coded.remarked("declared") & rows).any():
            notes.append(f"declared missing codes were read as blank in {how_many(declared, 'cell')}")
    if column.levels and not column.declared_levels and (merged := read.merged_spellings):
        common = [max(each, key=each.__getitem__) for each in merged if sum(each.values()) >= FEWEST_SHOWN]
        examples = f" ({listed(map(quoted, sorted(common)), 4)})" if common else ""
        notes.append(f"spellings that differ only in case or form were read as one level{examples}")
    if (
        column.type == "category"
        and not source.declared(column.name).implied_type
        and _is_mostly_numbers(read)
    ):
        notes.append("numbers are mixed with words, so all were read as labels")
    if column.unit and column.unit != source.declared(column.name).unit:
        notes.append(f"the unit {quoted(column.unit)} was taken off its numbers")
    if column.number_style == "1.234,5" and any(map(may_group_by_point, read.cells.text())):
        notes.append("points were read as thousands separators")
    return [f"In {quoted(column.name)}, {note}." for note in notes]


def _is_mostly_numbers(read: Read) -> bool:
    levels = read.column.levels
    return len(levels) / 2 < sum(map(is_number, levels)) < len(levels)


def missing_code_warnings(read: Read, rows: Bools) -> list[str]:
    if read.column.type != "number" or read.column.range or not (codes := suspect_codes(read.values[rows])):
        return []
    values = ", ".join(as_text(code.value) for code in codes)
    return [
        f"In {quoted(read.column.name)}, {values} lies far from the other values and may be a missing-value "
        f"code, but was used as a number. If it is one, put missing = [{values}] under "
        f"{table_of(read.column.name)}."
    ]


def follow_up_warnings(source: Source, outcome: str) -> list[str]:
    """For a yes/no outcome."""
    times = {spec.time or spec.last_seen for spec in source.study.outcomes}
    named = [name for name in source.table.names if name in times or names_follow_up(name)]
    if not (names := [name for name in named if len(source.table.cells(name).distinct.values) > 5]):
        return []
    return [
        f"The data has a follow-up column ({listed(map(quoted, names), 3)}), but {quoted(outcome)} is "
        "modelled as yes/no. The prediction is therefore not a risk over a fixed period: patients who were "
        "followed only briefly count as free of the event. For such a risk, give the outcome a `time`."
    ]
