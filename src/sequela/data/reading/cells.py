"""One column's cells, held so that Python works once per distinct text and never once per number."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints32
from sequela.data.reading.spelling import PLAIN_NUMBER, Value, as_text, as_value


class Distinct(NamedTuple):
    values: list[Value]
    places: Ints32
    """Each row's position in `values`."""


class Split(NamedTuple):
    """The cells that are plain numbers, and the rest."""

    numbers: Floats
    """For each row; NaN where it holds a word."""
    words: list[str]
    """The texts that are not plain numbers, "" included. Tidying may have made some of them equal."""
    places: Ints32
    """Each row's position in `words`, or -1."""

    def counts(self) -> list[int]:
        return np.bincount(self.places + 1, minlength=len(self.words) + 1)[1:].tolist()


class Cells:
    """Cells that arrive as Python objects."""

    is_categorical = False
    """The source typed the column as labels, even if they look like numbers."""
    order: tuple[str, ...] = ()
    """Those labels from lowest to highest, if the source ordered them."""

    def __init__(self, cells: Sequence[object], labels: dict[str, str] | None = None) -> None:
        self._cells = cells
        self.labels = labels or {}
        """Code → value label, from a statistical package's file. The cells hold the codes."""

    def __len__(self) -> int:
        return len(self._cells)

    @cached_property
    def distinct(self) -> Distinct:
        places: dict[Value, int] = {}
        index = [places.setdefault(as_value(cell), len(places)) for cell in self._cells]
        return Distinct(list(places), np.array(index, dtype=np.int32))

    @cached_property
    def split(self) -> Split:
        return self.split_by_value(read_text=True)

    def split_by_value(self, *, read_text: bool) -> Split:
        """Without `read_text`, only cells that their source typed as numbers count as plain."""
        values, index = self.distinct
        numbers, places, words = [], [], list[str]()
        for value in values:
            plain = not isinstance(value, str) or (read_text and PLAIN_NUMBER.fullmatch(value))
            if plain and math.isfinite(number := float(value)):
                numbers.append(number)
                places.append(-1)
            else:
                numbers.append(math.nan)
                places.append(len(words))
                words.append(str(value))
        return Split(np.array(numbers)[index], words, np.array(places, dtype=np.int32)[index])

    def at(self, row: int) -> str:
        return as_text(as_value(self._cells[row]))

    def empty(self) -> Bools:
        _, words, index = self.split
        return np.array([not word for word in words] + [False])[index]

    def take(self, rows: Bools) -> "Cells":
        return Cells(list(compress(self._cells, rows.tolist())), self.labels)

    def text(self) -> list[str]:
        values, index = self.distinct
        texts = [as_text(value) for value in values]
        return np.array([self.labels.get(text, text) for text in texts], dtype=object)[index].tolist()


class NumberCells(Cells):
    """Cells that arrive as an array of numbers, with NaN for empty and no infinity."""

    def __init__(self, numbers: np.ndarray, labels: dict[str, str] | None = None) -> None:
        super().__init__(numbers, labels)  # type: ignore[arg-type]
        self._numbers = numbers

    @cached_property
    def distinct(self) -> Distinct:
        values, index = np.unique(self._numbers, return_inverse=True)
        return Distinct([as_value(value) for value in values.tolist()], index.astype(np.int32))

    @cached_property
    def split(self) -> Split:
        return split_of_numbers(self._numbers.astype(float, copy=False))


def split_of_numbers(numbers: Floats) -> Split:
    empty = np.isnan(numbers)
    return Split(numbers, [""] if empty.any() else [], np.subtract(empty, 1, dtype=np.int32))


def cells_of_numbers(numbers: np.ndarray, labels: dict[str, str] | None = None) -> Cells:
    return Cells(numbers.tolist(), labels) if np.isinf(numbers).any() else NumberCells(numbers, labels)
