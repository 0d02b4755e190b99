"""Every rule that a tree may use, as the set of rows that it sends left: one bit a row.

A rule is a column and a choice. For a number the choice is the position of a cut; for a category it has a bit
for each level that goes left. The rows in one word share their class, count and weight, so a set is weighed
by counting the bits of each word.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequela.core.arrays import Floats, Ints
from sequela.data.sample import Sample, level_counts
from sequela.model.forms.questions import UNPLACED

Words = NDArray[np.uint64]

FEWEST_CUTS, MOST_CUTS = 32, 512
CUT_BITS = 2**30
"""A large table gets fewer cuts a column, to keep their sets within this size."""
MOST_LEVELS = 62
LEVELS_PER_TABLE = 8
"""Every subset of this many levels has its set ready. Further levels have tables of their own."""
WEIGHT_STEP = 0.1

FIRST_SET, CUTS, LEVELS, SALT = range(4)


class Rules(NamedTuple):
    columns: Ints
    """For each column that varies: FIRST_SET, CUTS or LEVELS (the other is 0) and a SALT for hashes."""
    sets: Words
    """sets × words. The first holds every row."""
    word_counts: NDArray[np.uint32]
    word_masses: NDArray[np.uint32]
    """Masses are whole numbers of a small unit, so that equal trees have exactly equal costs."""
    first_case_word: int
    totals: tuple[int, int, int]
    """All rows, the mass of cases and the mass of controls."""


@dataclass(frozen=True, eq=False)
class RuleBook:
    """The rules, and what they mean in the sample's own terms."""

    rules: Rules
    mass_unit: float
    sources: list[int]
    meanings: list[np.ndarray]
    """For a number, each cut (x < cut goes left). For a category, each code's level or UNPLACED."""


def index_rules(sample: Sample) -> RuleBook:
    """The sample has neither blanks nor weights of zero."""
    masses, mass_unit = _whole_masses(sample)
    places = _places(sample, masses)
    words = int(places.max()) // 64 + 1
    word_counts, word_masses = np.zeros((2, words), np.uint32)
    word_counts[places // 64], word_masses[places // 64] = sample.counts, masses
    first_case_word = int((places[sample.y == 1] // 64).min(initial=words))

    cells_in_all = int(sample.counts.sum()) * max(1, len(sample.columns))
    most_cuts = min(MOST_CUTS, max(FEWEST_CUTS, CUT_BITS // cells_in_all))
    tables = [_sets_of(np.zeros(len(sample), np.int64), 1, places, words)]
    columns, sources, meanings, first_set = [], [], [], 1
    for column, cells in enumerate(sample.x.T):
        meaning: np.ndarray
        if sample.codes[column]:
            meaning = _levels(level_counts(sample, column))
            cuts, levels = 0, int(meaning.max()) + 1
            table = _subsets(_sets_of(meaning[cells.astype(np.int64)], levels, places, words))
        else:
            meaning, bands = _cuts(cells, most_cuts)
            cuts, levels = len(meaning), 0
            table = np.bitwise_or.accumulate(_sets_of(bands, cuts + 1, places, words)[:-1])
        if cuts or levels > 1:
            tables.append(table)
            columns.append((first_set, cuts, levels, 0))
            sources.append(column)
            meanings.append(meaning)
            first_set += len(table)
    described = np.array(columns, dtype=np.int64).reshape(-1, 4)
    described[:, SALT] = np.random.default_rng(0).integers(2**62, size=len(columns))
    totals = int(sample.counts.sum()), int(masses[sample.y == 1].sum()), int(masses[sample.y == 0].sum())
    rules = Rules(described, np.concatenate(tables), word_counts, word_masses, first_case_word, totals)
    return RuleBook(rules, mass_unit, sources, meanings)


def _whole_masses(sample: Sample) -> tuple[Ints, float]:
    """Weights within about 10% of each other become their mean, so that words stay full."""
    _, band = np.unique(np.round(np.log(sample.weights) / WEIGHT_STEP), return_inverse=True)
    masses = sample.counts * (np.bincount(band, sample.mass) / np.bincount(band, sample.counts))[band]
    unit = 2.0 ** (math.frexp(masses.max())[1] - 31)
    return np.ceil(masses / unit).astype(np.int64), unit


def _places(sample: Sample, masses: Ints) -> Ints:
    """Each row's bit: controls come first, and each run of like rows starts a new word."""
    keys = np.stack([masses, sample.counts, sample.y.astype(np.int64)])
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.diff(keys[:, order], prepend=-1).any(axis=0))
    sizes = np.diff(starts, append=len(order))
    padding = -sizes % 64
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) + np.repeat(np.cumsum(padding) - padding, sizes)
    return places


def _sets_of(labels: Ints, count: int, places: Ints, words: int) -> Words:
    """For each label, the rows that have it."""
    sets = np.zeros(count * words, np.uint64)
    np.add.at(sets, labels * words + places // 64, np.uint64(1) << (places % 64).astype(np.uint64))
    return sets.reshape(count, words)


def _cuts(cells: Floats, most_cuts: int) -> tuple[Floats, Ints]:
    """Observed values, evenly spaced by rank if too many, and how many of them each cell reaches."""
    distinct, ranks = np.unique(cells, return_inverse=True)
    chosen = np.linspace(1, len(distinct) - 1, min(len(distinct) - 1, most_cuts)).round().astype(np.int64)
    return distinct[chosen], np.searchsorted(chosen, np.arange(len(distinct)), side="right")[ranks]


def _levels(counts: Floats) -> Ints:
    """Number the codes that occur from the commonest down. Past the limit, the rarest share a number."""
    place = np.argsort(np.argsort(-counts, kind="stable"))
    return np.where(counts > 0, np.minimum(place, MOST_LEVELS - 1), UNPLACED)


def _subsets(levels: Words) -> Words:
    """For each few levels in turn, the union of every subset of them, in the order of its bits."""
    tables = []
    for first in range(0, len(levels), LEVELS_PER_TABLE):
        table = np.zeros_like(levels[:1])
        for level in levels[first : first + LEVELS_PER_TABLE]:
            table = np.concatenate([table, table | level])
        tables.append(table)
    return np.concatenate(tables)
