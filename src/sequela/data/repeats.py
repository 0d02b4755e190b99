"""Which rows are one patient."""

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints

_MOST_BY_CHANCE = 0.02
"""The share of the joined rows that chance alone may be expected to have made identical."""
_FEWEST_PATTERNS = 12
_MOST_COMPARED = 50
_TELLING_COLUMNS = 10
"""So many are usually enough to show that no row is a copy."""


def groups_of_ids(ids: list[str]) -> Ints:
    """For each row, the first row with its id; a blank id is shared with no one."""
    first: dict[str, int] = {}
    return np.array([first.setdefault(id, row) if id else row for row, id in enumerate(ids)], dtype=np.int64)


def join_namesakes(groups: Ints, names: list[str], columns: list[Floats], agreement: float) -> Ints:
    """Also join the patients who share one of these names or numbers, if their rows agree as one patient's.

    They must agree in the share `agreement` of the cells that would differ by chance. The column that agrees
    best does not count, since it may be the names themselves.
    """
    firsts = np.flatnonzero(groups == np.arange(len(groups)))
    joined = np.arange(len(groups))
    joined[firsts] = firsts[groups_of_ids([names[row] for row in firsts.tolist()])]
    later = np.flatnonzero(joined != np.arange(len(groups)))
    if not len(later):
        return groups
    hashes = [_hashes([column]) for column in columns[:_MOST_COMPARED]]
    chance = np.array([_agreement(each) for each in hashes])
    excess = np.array([np.mean(each[later] == each[joined[later]]) for each in hashes]) - chance
    judged = np.argsort(excess)[:-1]
    chance, excess = chance[judged], excess[judged]
    error = np.sqrt(chance @ (1 - chance) / len(later))
    return joined[groups] if excess.sum() > max(agreement * (1 - chance).sum(), 4 * error) else groups


def join_identical(groups: Ints, columns: list[Floats], fewest: int = 1) -> Ints:
    """Also join the patients whose rows are identical in `columns`, where chance cannot explain it.

    `groups` holds each row's first row. Joining rows that agree by chance, as they must with three yes/no
    predictors, would hold out whole cells of the table and bias the score. Fewer than `fewest` copies are
    put down to chance in any case.
    """
    firsts = np.flatnonzero(groups == np.arange(len(groups)))
    for compared in (columns[:_TELLING_COLUMNS], columns):
        hashes = _hashes(compared)[firsts]
        if np.count_nonzero(np.diff(np.sort(hashes)) == 0) < fewest:
            return groups
    _, pattern, copies = np.unique(hashes, return_inverse=True, return_counts=True)
    entries = int(np.gcd.reduce(copies)) if len(copies) >= _FEWEST_PATTERNS else 1
    columns = [column[firsts] for column in columns]
    expected = _expected_copies(columns) / entries
    is_beyond_chance = expected <= _rarity_beyond_chance(expected, copies[pattern] > 1)
    if _near_misses_explain(columns, copies[pattern], is_beyond_chance):
        is_beyond_chance[:] = False

    # A pattern that is too rare for chance is one patient. If every count is a multiple of some number, the
    # file was entered that many times, and a common pattern is dealt into patients with as many rows each.
    order = np.argsort(pattern, kind="stable")
    start = (np.cumsum(copies) - copies)[pattern[order]]
    place = np.arange(len(order)) - start
    leader = np.where(is_beyond_chance[order], start, start + place // entries * entries)
    joined = np.arange(len(groups))
    joined[firsts[order]] = firsts[order[leader]]
    return joined[groups]


def _rarity_beyond_chance(expected: Floats, has_copy: Bools) -> float:
    """The most expected copies up to which rows have far more copies than chance gives, or -1."""
    order = np.argsort(expected)
    is_beyond = np.cumsum(expected[order]) <= _MOST_BY_CHANCE * np.cumsum(has_copy[order])
    return expected[order][is_beyond].max(initial=-1.0)


def _near_misses_explain(columns: list[Floats], copies: Ints, rows: Bools) -> bool:
    """Correlated columns agree more often than independent ones, but then also agree in all but one.

    Rows that differ only in the most varied column tell how many would agree in that column too by chance.
    """
    if len(columns) < 2:
        return True
    agreement = [_agreement(column) for column in columns[:_MOST_COMPARED]]
    j = int(np.argmin(agreement))
    near = _shares(_hashes(columns[:j] + columns[j + 1 :])) * len(copies) - copies
    return (copies[rows] - 1).sum() * (1 - agreement[j]) < 5 * near[rows].sum() * agreement[j]


def _shares(values: np.ndarray) -> Floats:
    """For each row, the share of rows with its value."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[index] / len(values)


def _agreement(values: np.ndarray) -> float:
    """The chance that two rows drawn at random have one value."""
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ counts / len(values) ** 2)


def _hashes(columns: list[Floats]) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes ^= np.where(np.isnan(column), np.nan, column + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(31)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _expected_copies(columns: list[Floats]) -> Floats:
    """How many other rows would have each row's values, if the columns were independent."""
    rows = len(columns[0])
    expected = np.full(rows, float(rows))
    for column in columns:
        expected *= _shares(column)
        if expected.sum() < _MOST_BY_CHANCE:
            break
    return expected
