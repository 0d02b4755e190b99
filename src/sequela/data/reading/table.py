"""Named columns of cells."""

import difflib
import hashlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sequela.core.errors import InputError
from sequela.core.text import listed
from sequela.data.limits import check_shape
from sequela.data.reading.cells import Cells
from sequela.data.reading.spelling import as_texts, name_key, quoted


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Cells]
    rows: int
    notes: tuple[str, ...] = ()
    """What was done to find the table in its file. They quote no cell."""

    @classmethod
    def of(
        cls, headers: Sequence[object], columns: Sequence[Cells], rows: int, notes: Iterable[str] = ()
    ) -> Self:
        """An empty header becomes `column 3`; equal headers become `age (1)` and `age (2)`."""
        check_shape(rows, len(headers))
        names = [name or f"column {j}" for j, name in enumerate(as_texts(headers), 1)]
        repeated = {name for name, count in Counter(names).items() if count > 1}
        notes = [*notes] + [
            f"More than one column is headed {quoted(name)}; they are told apart as {quoted(name + ' (1)')}, "
            f"{quoted(name + ' (2)')} and so on."
            for name in sorted(repeated)
        ]
        taken, numbers = set(names), dict.fromkeys(repeated, 0)
        for j, name in enumerate(names):
            while name in repeated and names[j] in taken:
                numbers[name] += 1
                names[j] = f"{name} ({numbers[name]})"
            taken.add(names[j])
        return cls(dict(zip(names, columns, strict=True)), rows, tuple(notes))

    @classmethod
    def from_records(cls, records: Sequence[Mapping[str, object]]) -> Self:
        """One row for each record. A key that only some records have is empty in the others."""
        keys = list(dict.fromkeys(key for record in records for key in record))
        check_shape(len(records), len(keys))
        return cls.of(keys, [Cells([record.get(key) for record in records]) for key in keys], len(records))

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def find(self, name: str) -> str | None:
        """The header that is this name, or the only one that differs just in case, spaces or underscores."""
        if name in self.columns:
            return name
        similar = self._by_key.get(name_key(name), [])
        return similar[0] if len(similar) == 1 else None

    def require(self, names: Iterable[str]) -> None:
        """Refuse, naming every column that is absent."""
        if absent := [name for name in dict.fromkeys(names) if self.find(name) is None]:
            if len(absent) > 3:
                reasons = [f"The data has no columns {listed(map(quoted, absent), 40)}."]
            else:
                reasons = [self._why_absent(name) for name in absent]
            present = f"Its columns are {listed(map(quoted, self.columns), 12)}."
            raise InputError(" ".join([*reasons, present, *self.notes]))

    def cells(self, name: str) -> Cells:
        if name not in self.columns:
            self.require([name])
        return self.columns[self.find(name) or name]

    def text(self, name: str) -> list[str]:
        """Each row's cell as it was written, without surrounding spaces; "" if empty."""
        return self.cells(name).text()

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(self, columns={names.get(name, name): cells for name, cells in self.columns.items()})

    def fingerprint(self, id_column: str | None = None) -> str:
        """A hash of the contents in any file format. Column order counts, as it orders predictors."""
        digest = hashlib.sha256()
        for name, cells in self.columns.items():
            digest.update(repr((name_key(name), cells.labels)).encode())
            if cells.is_categorical:  # Its type then differs from that of the same cells in a file.
                digest.update(repr(cells.order).encode())
            if name == id_column:  # As numbers, 007 and 7 would be one id.
                digest.update("\n".join(cells.text()).encode())
                continue
            numbers, words, index, _ = cells.split
            if words:
                # Scaled to where no measurement lies, so that a word cannot pass for a number.
                sums = np.array([zlib.crc32(word.encode()) + 1 for word in words]) * 2.0**900
                numbers = np.where(index < 0, numbers, sums.take(index))
            digest.update((numbers + 0.0).data)
        return digest.hexdigest()

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        headers = defaultdict(list)
        for name in self.columns:
            headers[name_key(name)].append(name)
        return dict(headers)

    def _why_absent(self, name: str) -> str:
        keys = [name_key(name), *(name_key(f"{name} ({number})") for number in (1, 2))]
        twins = [header for key in keys for header in self._by_key.get(key, [])]
        if len(twins) > 1:
            return (
                f"The name {quoted(name)} is ambiguous: it fits the duplicate columns "
                f"{listed(map(quoted, twins))}. Rename one of them, or use one of these names."
            )
        nearest = difflib.get_close_matches(name_key(name), self._by_key, 1)
        hint = f" Did you mean {quoted(self._by_key[nearest[0]][0])}?" if nearest else ""
        return f"The data has no column {quoted(name)}.{hint}"
