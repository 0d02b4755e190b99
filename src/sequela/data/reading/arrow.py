"""Cells that arrive in Arrow arrays: from delimited text, Parquet and frames."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sequela.core.arrays import Bools
from sequela.data.reading.cells import Cells, Distinct, Split, cells_of_numbers, split_of_numbers
from sequela.data.reading.spelling import PLAIN_NUMBER, as_text, as_texts, as_value

_FEW = 64
_WORTH_A_CALL = 4
"""Python reads fewer cells, such as one patient's, in less time than a call to Arrow takes to begin."""
_TEXT_TYPES = pa.string().id, pa.large_string().id
# Arrow's wrappers make their options afresh on each call, which takes longer than a short column does.
_TO_FLOATS, _NULL_AS_A_VALUE = pc.CastOptions.safe(pa.float64()), pc.DictionaryEncodeOptions("encode")


class ArrowCells(Cells):
    def __init__(self, array: Any) -> None:
        super().__init__(array)
        self._array = array

    @cached_property
    def distinct(self) -> Distinct:
        values, index = self._dictionary
        if _is_text(values.type):
            return Distinct(as_texts([text or "" for text in values.to_pylist()]), index)
        return Distinct(list(map(as_value, values.to_pylist())), index)

    @cached_property
    def split(self) -> Split:
        if not (len(self) and _is_text(self._array.type)):
            return self.split_by_value(read_text=True)
        if not self.at(0)[:1].isalpha() and (numbers := _all_numbers(self._array)) is not None:
            return split_of_numbers(numbers)
        values, index = self._dictionary
        if not any(PLAIN_NUMBER.fullmatch(text.strip()) for text in values[:_FEW].to_pylist() if text):
            return self.split_by_value(read_text=True)
        trimmed = pc.utf8_trim_whitespace(values)
        plain = pc.match_substring_regex(trimmed, f"^(?:{PLAIN_NUMBER.pattern})$")
        numbers = np.full(len(values), np.nan)
        numbers[_floats(plain) == 1] = _floats(trimmed.filter(plain))
        # Whatever Arrow did not read takes the path of any other cell, so that the two cannot disagree.
        others = ~np.isfinite(numbers)
        rest = Cells(values.filter(_mask(others)).to_pylist()).split
        places = np.full(len(values), -1, dtype=np.int32)
        numbers[others], places[others] = rest.numbers, rest.places
        places = places.take(index)
        return Split(numbers.take(index), rest.words, places, np.bincount(places + 1)[1:].tolist())

    @cached_property
    def _dictionary(self) -> tuple[Any, np.ndarray]:
        encoded = pc.call_function("dictionary_encode", [self._array], _NULL_AS_A_VALUE)
        return encoded.dictionary, np.from_dlpack(encoded.indices)

    def empty(self) -> Bools:
        return _floats(pc.utf8_is_space(self._array)) != 0 if _is_text(self._array.type) else super().empty()

    def at(self, row: int) -> str:
        return as_text(as_value(self._array[row].as_py()))

    def take(self, rows: Bools) -> Cells:
        return ArrowCells(self._array.filter(_mask(rows)))


def cells_of_arrow(array: Any) -> Cells:
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if _is_text(array.type):
        return Cells(array.to_pylist()) if len(array) < _WORTH_A_CALL else ArrowCells(array)
    if pa.types.is_dictionary(array.type):
        return cells_of_arrow(array.dictionary_decode())
    if pa.types.is_string_view(array.type):
        return ArrowCells(array.cast(pa.large_string()))
    if pa.types.is_floating(array.type):
        return cells_of_numbers(_floats(array))
    if pa.types.is_integer(array.type) and not array.null_count:
        return cells_of_numbers(np.from_dlpack(array))
    if pa.types.is_nested(array.type) or isinstance(array, pa.NullArray | pa.ExtensionArray):
        return Cells(array.to_pylist())
    return ArrowCells(array)


def _is_text(kind: Any) -> bool:
    return kind.id in _TEXT_TYPES


def _all_numbers(array: Any) -> np.ndarray | None:
    try:
        if len(array) > 16 * _FEW:  # A cast that fails is slow, so a long column is tried on its first cells.
            _floats(array[:_FEW])
        numbers = _floats(array)
    except pa.ArrowInvalid:
        return None
    return numbers if np.count_nonzero(np.isfinite(numbers)) == len(array) - array.null_count else None


def _floats(array: Any) -> np.ndarray:
    """Floats with NaN for null. Arrow's own conversions to and from NumPy import pandas, which is slow."""
    floats = pc.call_function("cast", [array], _TO_FLOATS)
    if not len(floats):
        return np.empty(0)
    validity, data = floats.buffers()
    rows = slice(floats.offset, floats.offset + len(floats))
    numbers = np.frombuffer(data, float, rows.stop)[rows]
    if not floats.null_count:
        return numbers
    return np.where(
        np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[rows], numbers, np.nan
    )


def _mask(flags: np.ndarray) -> Any:
    return pa.Array.from_buffers(
        pa.bool_(), len(flags), [None, pa.py_buffer(np.packbits(flags, bitorder="little"))]
    )
