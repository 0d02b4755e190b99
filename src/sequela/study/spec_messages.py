"""Saying what is wrong with a study file, in the terms of the file."""

import difflib
import typing
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError

from sequela.core.text import listed
from sequela.data.reading.spelling import quoted, tidy

_TOP = "at the top of the file, above the first [table]"
_PLAIN = {
    "tuple_type": "should be a list",
    "model_type": "should be a table of keys",
    "dict_type": "should be a table of keys",
    "string_type": "should be one piece of text",
}


def explain(error: ValidationError, root: type[BaseModel], where: str) -> str:
    tables = dict(_tables(root, ""))
    details = error.errors(include_url=False)
    # A list whose only item is wrong is also reported as too short.
    details = [each for each in details if each["type"] != "too_short" or not each["input"]] or details
    sentences = dict.fromkeys(_sentence(detail, tables) for detail in details)
    return "\n".join(f"In {where}: {sentence}" for sentence in list(sentences)[:20])


def _sentence(detail: Any, tables: dict[str, list[str]]) -> str:
    path, kind = detail["loc"], detail["type"]
    if kind == "extra_forbidden":
        return _unknown_key(str(path[-1]), path[:-1], tables)
    if path == ("outcomes",):
        return "at least one outcome is required, each in a table that starts with [[outcomes]]."
    if kind == "value_error":
        return f"{_place(path) + ': ' if path else ''}{detail['ctx']['error']}."
    if kind == "missing":
        return f"{_place(path)} is required."
    problem = _PLAIN.get(kind, detail["msg"].removeprefix("Input "))
    return f"{_place(path)} {problem}, but is {quoted(str(detail['input']))}."


def _unknown_key(key: str, path: tuple[Any, ...], tables: dict[str, list[str]]) -> str:
    table = str(path[0]).replace("_", "-") if path else ""
    sentence = f"unknown key {quoted(key)}{' in ' + _place(path) if path else ''}."
    nearest = difflib.get_close_matches(key.lower(), tables.get(table, []), 1)
    if homes := [_heading(name) for name, keys in tables.items() if key in keys and name != table]:
        sentence += f" It belongs {' or '.join(homes)}."
    elif not nearest:
        return f"{sentence} The keys there are {listed(tables.get(table, []), 30)}."
    return f"{sentence} Did you mean '{nearest[0]}'?" if nearest else sentence


def _place(path: tuple[Any, ...]) -> str:
    parts = [f" {part + 1}" if isinstance(part, int) else f".{tidy(part)}" for part in path]
    return f"`{''.join(parts)[1:]}`"


def _heading(table: str) -> str:
    special = {
        "": _TOP,
        "outcomes": "under [[outcomes]]",
        "columns": "under [columns.NAME]",
        "exclude": "in `exclude`",
    }
    return special.get(table, f"under [{table}]")


def _tables(model: type[BaseModel], name: str) -> Iterator[tuple[str, list[str]]]:
    fields = {field.alias or key: field.annotation for key, field in model.model_fields.items()}
    yield name, list(fields)
    for key, annotation in fields.items():
        for part in (annotation, *typing.get_args(annotation)):
            if isinstance(part, type) and issubclass(part, BaseModel):
                yield from _tables(part, key)
