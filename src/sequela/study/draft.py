"""Drafting a commented study file from the data."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from sequela.core.errors import InputError
from sequela.core.privacy import FEWEST_SHOWN
from sequela.core.text import counted, listed
from sequela.data.coding import UNREAD
from sequela.data.declared import Declared
from sequela.data.dictionary import TooManyLevelsError
from sequela.data.reading.spelling import as_text, tidy
from sequela.data.suspects.identifiers import id_column
from sequela.data.suspects.missing_codes import SuspectCode, suspect_codes
from sequela.study.intake.endpoint import TO_VALIDATE, read_outcome
from sequela.study.intake.flow import flow_after_exclusions
from sequela.study.intake.predictors import choose_predictors
from sequela.study.intake.source import Read, Source, table_of
from sequela.study.spec import Study
from sequela.study.study_file import load_study

_MOST_COLUMNS_DESCRIBED = 300
_OPTIONS = """
# always_keep = []    # predictors that no selection may drop
# subgroups = []      # columns within whose groups performance is shown
# exclude = [{ column = "age", below = 18 }]"""


def draft_study(
    data: str | os.PathLike[str],
    outcomes: Sequence[Mapping[str, Any]],
    recipe: str | None = None,
    id: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    relative_to: str | os.PathLike[str] | None = None,
) -> str:
    """The text of a study file. `outcomes` holds each outcome's keys; `relative_to` is the study's folder.

    An outcome that cannot be read yet is still drafted, under a comment that says what to settle.
    """
    given = [{key: value for key, value in each.items() if value not in (None, [], ())} for each in outcomes]
    keys = {"data": os.fspath(data), "sheet": sheet, "encoding": encoding, "id": id, "recipe": recipe}
    study = load_study({key: value for key, value in keys.items() if value is not None} | {"outcomes": given})
    source = Source(study)
    codes = _suspect_codes(source)
    plain = {name: tuple(code.value for code in found if code.is_plain) for name, found in codes.items()}
    columns = {name: Declared.model_validate({"missing": values}) for name, values in plain.items() if values}
    study = study.model_copy(update={"id": study.id or id_column(source.table), "columns": columns})
    source = Source(study, source.table)

    left_out, doubts, problems = _screen(source)
    keys |= {
        "data": _data_path(study, relative_to),
        "id": study.id,
        "recipe": study.recipe,
        "seed": study.seed,
    }
    own = {name for spec in study.outcomes for name in spec.own_columns}
    candidates = [name for name in source.table.names if name not in own and name != study.id]
    lines = ["# A drafted study. Read it through, then use `sequela check` and `sequela run`."]
    lines += [_line(key, value) for key, value in keys.items() if value is not None]
    lines += [*_predictor_lines(candidates, left_out, doubts, bool(problems)), _OPTIONS]
    for spec in study.outcomes:
        lines += [
            "",
            "[[outcomes]]",
            *(_comment(f"TO SETTLE: {text}") for text in problems.get(spec.name, [])),
        ]
        lines += [
            _line(key, value) for key, value in spec.model_dump(mode="json", exclude_defaults=True).items()
        ]
    for name in source.table.names:
        if name in codes or (
            name not in left_out and name in candidates and len(candidates) <= _MOST_COLUMNS_DESCRIBED
        ):
            lines += _column_lines(source, name, codes.get(name, []))
    return "\n".join(lines) + "\n"


def _suspect_codes(source: Source) -> dict[str, list[SuspectCode]]:
    labelled = {spec.column for spec in source.study.outcomes if spec.kind != "score"} | {source.study.id}
    reads = (_read(source, name) for name in source.table.names if name not in labelled)
    numbers = (read for read in reads if read and read.column.type == "number")
    return {read.column.name: codes for read in numbers if (codes := suspect_codes(read.values))}


def _screen(source: Source) -> tuple[dict[str, str], dict[str, str], dict[str, list[str]]]:
    """The columns left out and those in doubt, for any outcome, and the outcomes that cannot be read."""
    left_out: dict[str, str] = {}
    doubts: dict[str, str] = {}
    problems = {}
    for spec in source.study.outcomes:
        flow = flow_after_exclusions(source)
        try:
            outcome = read_outcome(source, spec, flow, TO_VALIDATE)
        except InputError as error:
            problems[spec.name] = str(error).splitlines()
            continue
        choice = choose_predictors(source, spec, outcome, flow)
        left_out, doubts = choice.left_out | left_out, choice.doubts | doubts
    return left_out, doubts, problems


def _predictor_lines(
    names: list[str], left_out: dict[str, str], doubts: dict[str, str], unsettled: bool
) -> Iterator[str]:
    yield ""
    if unsettled:
        # A listed predictor is used as given, and there is no outcome yet to screen it against.
        yield "# Without a list, every other column is used but dates, identifiers and suspected leaks."
        yield _comment(_line("predictors", names[:_MOST_COLUMNS_DESCRIBED]))
        return
    yield "# Keep only what is known at the time of prediction."
    yield "predictors = ["
    for name in names:
        item = tomlkit.item(name).as_string()
        if name in left_out:
            yield "    " + _comment(f"{item},  # left out: {left_out[name]}")
        else:
            yield f"    {item}," + (f"  {_comment('check: ' + doubts[name])}" if name in doubts else "")
    yield "]"


def _column_lines(source: Source, name: str, codes: list[SuspectCode]) -> Iterator[str]:
    if (read := _read(source, name)) is None:
        return
    column = read.column
    yield from ("", table_of(name), _line("type", column.type))
    if column.levels:
        counts = np.bincount(read.values[~np.isnan(read.values)].astype(int), minlength=len(column.levels))
        common = [
            f"{level} ({count:,})"
            for level, count in zip(column.levels, counts, strict=False)
            if count >= FEWEST_SHOWN
        ]
        rare = len(column.levels) - len(common)
        yield _comment("levels: " + listed([*common, *[counted(rare, "rare level")] * bool(rare)], 30))
    if plain := [code.value for code in codes if code.is_plain]:
        yield _line("missing", plain) + "  # far from the other values; delete this line if they are real"
    if unsure := [code.value for code in codes if not code.is_plain]:
        yield _comment(_line("missing", plain + unsure) + "  # if these are codes rather than values")
    if unread := int(read.coded.remarked(*UNREAD).sum()):
        yield _comment(
            f"TO SETTLE: {counted(unread, 'cell')} cannot be read; `sequela check` names the rows."
        )


def _read(source: Source, name: str) -> Read | None:
    try:
        return source.read(name)
    except TooManyLevelsError:
        return None


def _data_path(study: Study, folder: str | os.PathLike[str] | None) -> str:
    """Relative if the data lies beside or below the study, so that the two can move together."""
    path = Path(study.data or "")
    base = Path(folder).resolve() if folder is not None else None
    return (path.relative_to(base) if base and path.is_relative_to(base) else path).as_posix()


def _line(key: str, value: Any) -> str:
    def plain(item: Any) -> Any:
        return int(item) if isinstance(item, float) and as_text(item).lstrip("-").isdigit() else item

    value = [plain(item) for item in value] if isinstance(value, list) else plain(value)
    return f"{key} = {tomlkit.item(value).as_string()}"


def _comment(text: str) -> str:
    return f"# {tidy(text)}"
