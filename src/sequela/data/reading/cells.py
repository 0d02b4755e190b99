"""One column's cells, held so that Python works once per distinct text and never once per number."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress
from types import NoneType
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints32
from sequela.data.reading.spelling import PLAIN_NUMBER, Value, as_text, as_value


class Distinct(NamedTuple):
    values: Sequence[Value]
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
    counts: list[int]
    """The rows of each word."""

    def plain(self) -> Floats:
        """The numbers alone."""
        if not self.words:
            return self.numbers
        return self.numbers[self.places < 0] if sum(self.counts) < len(self.places) else self.numbers[:0]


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
        # Equal objects are converted once. Others may have no hash, or be equal but written apart (True, 1).
        is_simple = {str, float, int, NoneType}.issuperset(map(type, self._cells))
        cells = self._cells if is_simple else list(map(as_value, self._cells))
        places: dict[Value, int] = {}
        place_of = {cell: places.setdefault(as_value(cell), len(places)) for cell in dict.fromkeys(cells)}
        return Distinct(list(places), np.fromiter(map(place_of.__getitem__, cells), np.int32, len(cells)))

    @cached_property
    def counts(self) -> list[int]:
        """The rows of each distinct value."""
        return np.bincount(self.distinct.places, minlength=len(self.distinct.values)).tolist()

    @cached_property
    def split(self) -> Split:
        return self.split_by_value(read_text=True)

    def split_by_value(self, *, read_text: bool) -> Split:
        """Without `read_text`, only cells that their source typed as numbers count as plain."""
        values, index = self.distinct
        numbers, places, words, counts = [], [], list[str](), []
        for value, count in zip(values, self.counts, strict=True):
            plain = not isinstance(value, str) or (read_text and PLAIN_NUMBER.fullmatch(value))
            if plain and math.isfinite(number := float(value)):
                numbers.append(number)
                places.append(-1)
            else:
                numbers.append(math.nan)
                places.append(len(words))
                words.append(str(value))
                counts.append(count)
        if len(words) == len(values):
            return Split(np.broadcast_to(math.nan, len(index)), words, index, counts)
        return Split(np.array(numbers).take(index), words, np.array(places, np.int32).take(index), counts)

    def at(self, row: int) -> str:
        return as_text(as_value(self._cells[row]))

    def empty(self) -> Bools:
        return np.take([not word for word in self.split.words] + [False], self.split.places)

    def take(self, rows: Bools) -> "Cells":
        return Cells(list(compress(self._cells, rows.tolist())), self.labels)

    def text(self, change: Callable[[str], str] = str) -> list[str]:
        """Each row's text or value label. `change` is called once for each distinct one."""
        values, index = self.distinct
        texts = [change(self.labels.get(text, text)) for text in map(as_text, values)]
        return np.array(texts, dtype=object).take(index).tolist()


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
    counts = [count] if (count := int(np.count_nonzero(empty))) else []
    return Split(numbers, [""] * len(counts), empty.astype(np.int32) - 1, counts)


def cells_of_numbers(numbers: np.ndarray, labels: dict[str, str] | None = None) -> Cells:
    if np.count_nonzero(np.isinf(numbers)):
        return Cells(numbers.tolist(), labels)
    return NumberCells(numbers, labels)


def cells_of_objects(cells: Sequence[object], labels: dict[str, str] | None = None) -> Cells:
    if {float, NoneType}.issuperset(map(type, cells)):
        return cells_of_numbers(np.array(cells, dtype=float), labels)
    return Cells(cells, labels)
