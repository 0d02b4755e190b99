"""The column dictionary that a model keeps: what the training rows show, but no one patient's values."""

from dataclasses import replace

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.preparation import Design, through
from sequela.fitting.rounding import inner_quantiles
from sequela.model.forms.columns import Relabel

BACKGROUND_ROWS = 32


def learn_dictionary(sample: Sample) -> Design:
    """Pool the levels that fewer than five patients have, and note each column's usual range and blanks."""
    columns, relabelled, new_codes = [], [], []
    numbers = [j for j, column in enumerate(sample.columns) if not column.levels]
    ends = np.full((len(sample.columns), 2), np.nan)
    ends[numbers] = _blurred_quantiles(sample.x[:, numbers], np.array([0.01, 0.99])).T
    for j, column in enumerate(sample.columns):
        cells = sample.x[:, j]
        known = ~np.isnan(cells)
        column = replace(column, had_blanks=not known.all())
        if column.type == "category" and not column.declared_levels:
            common = _patients_by_code(cells[known], sample.groups[known], column.codes)[:-1] >= FEWEST_SHOWN
            if not common.all():
                relabelled.append(j)
                new_codes.append(
                    np.append(np.where(common, np.cumsum(common) - 1.0, common.sum()), common.sum())
                )
                column = replace(column, levels=tuple(np.array(column.levels, dtype=object)[common]))
        elif not column.levels and known.sum() >= 2 * FEWEST_SHOWN:
            column = replace(column, usual=(float(ends[j, 0]), float(ends[j, 1])))
        columns.append(column)
    return through(sample, Relabel(np.array(relabelled, dtype=np.int64), tuple(new_codes)), tuple(columns))


def _patients_by_code(codes: Floats, patients: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(np.unique(patients * size + codes.astype(np.int64)) % size, minlength=size)


def _blurred_quantiles(x: Floats, shares: Floats) -> Floats:
    """shares × columns."""
    quantiles = inner_quantiles(x, shares)
    # A column without spread has no quantiles, but a value that nearly everyone shares identifies no one.
    for j in np.flatnonzero(~quantiles.any(axis=0)):
        known = x[~np.isnan(x[:, j]), j]
        if len(known) and (known == (common := np.median(known))).sum() >= FEWEST_SHOWN:
            quantiles[:, j] = common
    return quantiles


def synthetic_background(x: Floats, columns: tuple[Column, ...], rng: np.random.Generator) -> Floats:
    """Invented patients: each column follows its own distribution, shuffled apart from the others."""
    background = np.full((BACKGROUND_ROWS, len(columns)), np.nan)
    filled = np.rint(BACKGROUND_ROWS * (~np.isnan(x)).sum(axis=0) / len(x)).astype(np.int64)
    is_code = np.array([column.type in ("category", "ordered") for column in columns], dtype=bool)
    for rows in np.unique(filled[filled > 0]):
        shares = (np.arange(rows) + 0.5) / rows
        codes, numbers = (np.flatnonzero((filled == rows) & kind) for kind in (is_code, ~is_code))
        background[:rows, codes] = _nearest_quantiles(x[:, codes], shares)
        background[:rows, numbers] = _blurred_quantiles(x[:, numbers], shares)
    lows, highs = np.array([column.range or (-np.inf, np.inf) for column in columns]).reshape(-1, 2).T
    return rng.permuted(np.clip(background, lows, highs), axis=0)


def _nearest_quantiles(x: Floats, shares: Floats) -> Floats:
    places = np.rint(np.outer(shares, (~np.isnan(x)).sum(axis=0) - 1)).astype(np.int64)
    return np.take_along_axis(np.sort(x, axis=0), places, axis=0)
