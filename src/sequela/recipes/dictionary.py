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
            low, high = _blurred_quantiles(cells[known], np.array([0.01, 0.99]))
            column = replace(column, usual=(float(low), float(high)))
        columns.append(column)
    return through(sample, Relabel(np.array(relabelled, dtype=np.int64), tuple(new_codes)), tuple(columns))


def _patients_by_code(codes: Floats, patients: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(np.unique(patients * size + codes.astype(np.int64)) % size, minlength=size)


def _blurred_quantiles(values: Floats, shares: Floats) -> Floats:
    quantiles = inner_quantiles(values[:, None], shares)[:, 0]
    # A column without spread has no quantiles, but a value that nearly everyone shares identifies no one.
    common = np.median(values)
    is_shared = not quantiles.any() and (values == common).sum() >= FEWEST_SHOWN
    return np.full(len(shares), common) if is_shared else quantiles


def synthetic_background(x: Floats, columns: tuple[Column, ...], rng: np.random.Generator) -> Floats:
    """Invented patients: each column follows its own distribution, shuffled apart from the others."""
    background = np.full((BACKGROUND_ROWS, len(columns)), np.nan)
    for j, column in enumerate(columns):
        known = x[~np.isnan(x[:, j]), j]
        rows = round(BACKGROUND_ROWS * len(known) / len(x))
        if rows:
            shares = (np.arange(rows) + 0.5) / rows
            is_code = column.type in ("category", "ordered")
            values = (
                np.quantile(known, shares, method="nearest") if is_code else _blurred_quantiles(known, shares)
            )
            background[rng.permutation(BACKGROUND_ROWS)[:rows], j] = np.clip(
                values, *column.range or (-np.inf, np.inf)
            )
    return background
