"""The patient flow: which rows leave, and why."""

from dataclasses import dataclass, field, replace

import numpy as np

from sequela.core.arrays import Bools
from sequela.core.errors import InputError
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.coding import code_cells
from sequela.data.columns import Column
from sequela.data.reading.cells import Cells
from sequela.data.reading.spelling import as_text, label_key, quoted
from sequela.study.intake.source import Source
from sequela.study.spec import Exclusion


@dataclass(eq=False)
class Flow:
    """One outcome's account. `excluded`, `warnings` and `notes` reach the report; `details` only `check`."""

    kept: Bools
    excluded: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)

    def exclude(self, reason: str, rows: Bools) -> None:
        if count := int(np.count_nonzero(self.kept & rows)):
            self.excluded[reason] = self.excluded.get(reason, 0) + count
            self.kept = self.kept & ~rows


def flow_after_exclusions(source: Source) -> Flow:
    """Rules with `is` go first, since they may remove a row whose other cells cannot be read."""
    flow = Flow(np.ones(source.table.rows, dtype=bool))
    for rule in sorted(source.study.exclude, key=lambda rule: not rule.is_):
        if rule.is_:
            _exclude_labels(source, rule, flow)
        for word, limit in (("below", rule.below), ("above", rule.above)):
            if limit is not None:
                _exclude_beyond(source, rule.column, word, as_text(limit), flow)
    return flow


def _exclude_labels(source: Source, rule: Exclusion, flow: Flow) -> None:
    for label in rule.is_:
        rows = _rows_holding(source, rule.column, label)
        shown = quoted(label) if label else "blank"
        if not rows.any():
            flow.warnings.append(f"An exclusion by {quoted(rule.column)} matches no row; check its spelling.")
        elif names_patients(source, rule.column, label):
            shown = "a value that the study lists"
        flow.exclude(f"{rule.column} is {shown}", rows)


def names_patients(source: Source, column: str, label: str) -> bool:
    if not label:
        return False
    return column == source.study.id or int(_rows_holding(source, column, label).sum()) < FEWEST_SHOWN


def general_exclusions(source: Source) -> tuple[Exclusion, ...]:
    """The study's rules, less the labels that pick out a patient. A rare diagnosis is no such label."""
    rules = []
    for rule in source.study.exclude:
        if rule.is_ and _tells_patients_apart(source, rule.column):
            labels = tuple(label for label in rule.is_ if not names_patients(source, rule.column, label))
            rule = rule.model_copy(update={"is_": labels})
        if rule.is_ or rule.below is not None or rule.above is not None:
            rules.append(rule)
    return tuple(rules)


def _tells_patients_apart(source: Source, name: str) -> bool:
    """As an id, a name or a free remark does: most of its filled cells are rare."""
    cells = source.table.cells(name)
    counts = [n for value, n in zip(cells.distinct.values, cells.counts, strict=True) if as_text(value)]
    return name == source.study.id or 2 * sum(n for n in counts if n < FEWEST_SHOWN) > sum(counts)


def _rows_holding(source: Source, name: str, label: str) -> Bools:
    """A label matches a cell as written, its value label, or what the study recodes it to."""
    if name == source.study.id:
        return np.array([id == label for id in source.ids(name)])
    cells, declared = source.table.cells(name), source.declared(name)
    recode = {label_key(old): new for old, new in declared.recode.items()}
    key = str if label in declared.levels else label_key

    def matches(text: str) -> bool:
        spellings = [text, cells.labels.get(text, text)]
        spellings += [recode.get(label_key(spelling), spelling) for spelling in spellings]
        return key(label) in map(key, spellings if text else ["", declared.blank or ""])

    values, index = cells.distinct
    return np.array([matches(as_text(value)) for value in values])[index]


def _exclude_beyond(source: Source, name: str, word: str, limit: str, flow: Flow) -> None:
    read = source.read(name)
    if read.column.type == "category":
        read = source.read(name, "number")
    edge = code_cells(Cells([limit]), _plain(read.column)).values[0]
    if np.isnan(edge):
        expected = {"date": "a date such as 2010-01-31", "ordered": "one of its levels"}.get(
            read.column.type, "a number"
        )
        raise InputError(
            f"The exclusion by {quoted(name)} has {word} = {quoted(limit)}, which is not {expected}."
        )
    beyond = read.values < edge if word == "below" else read.values > edge
    read.checked(flow.kept & np.isnan(read.values))
    flow.exclude(f"{name} is {word} {limit}", beyond)


def _plain(column: Column) -> Column:
    """A limit is written as the study writes numbers, and is no missing code."""
    return replace(column, missing=(), recode={}, number_style=None)
