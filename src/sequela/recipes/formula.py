"""Writing out a regression so that a reader can compute it by hand."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from sequela.data.columns import Column
from sequela.fitting.bases import Basis
from sequela.model.forms.basis import BLANK, EQUALS, VALUE, Clip, Factor, Fill, Scale, Terms
from sequela.model.forms.linear import Linear
from sequela.recipes.details import Formula, FormulaTerm


def write_formula(
    basis: Basis,
    columns: Sequence[Column],
    linear: Linear,
    sums: Sequence[str],
    result: Sequence[str],
    baseline: Sequence[dict[str, float]] = (),
) -> Formula:
    """The sums that `linear` makes of a `linear_basis`, in the columns' own units, less the unused terms."""
    limits, terms, fill, scale = cast(tuple[Clip, Terms, Fill, Scale], basis.form.steps)
    coefficients = linear.coefficients * scale.factors[:, None]
    used = np.flatnonzero(coefficients.any(axis=1)).tolist()
    preparation = [
        _prepare(columns[j], limits.lows[j], limits.highs[j], fill.values[k])
        for k, j in zip(used, terms.columns[used], strict=True)
        if terms.kinds[k] == VALUE
    ]
    if (terms.kinds[used] != VALUE).any():
        preparation.append('A term with "is" counts 1 when it is true and 0 otherwise.')
    return Formula(
        preparation=preparation,
        sums=list(sums),
        intercepts=(linear.intercepts - scale.centres @ coefficients).tolist(),
        terms=[
            FormulaTerm(term=_term(columns, terms.factors(k)[0]), coefficients=coefficients[k].tolist())
            for k in used
        ],
        result=list(result),
        baseline=list(baseline),
    )


def predictors_of(basis: Basis, columns: Sequence[Column], linear: Linear) -> tuple[str, ...]:
    """The names of the columns that have a coefficient other than zero."""
    return tuple(columns[j].name for j in np.unique(basis.sources[linear.coefficients.any(axis=1)]))


def _term(columns: Sequence[Column], factor: Factor) -> str:
    source, kind, code = factor
    column = columns[source]
    if kind == EQUALS:
        return f"{column.name} is {column.label(int(code))}"
    return f"{column.name} is blank" if kind == BLANK else column.name


def _prepare(column: Column, low: float, high: float, fill: float) -> str:
    coding = ""
    if column.type == "ordered":
        ranks = ", ".join(f"{level} = {rank}" for rank, level in enumerate(column.levels))
        coding = f"Count {column.name} as {ranks}. "
    elif column.type == "date":
        coding = f"Write {column.name} as a decimal year. "
    return f"{coding}Hold {column.name} between {low:.15g} and {high:.15g}; a blank counts as {fill:.15g}."
