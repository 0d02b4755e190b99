"""The levels of a column that may be named."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.sample import Sample


def named_levels(sample: Sample, column: int) -> dict[float, str] | None:
    """Coded value → label, for the levels that enough patients have. None for a number.

    A number with only two values has levels too, since its mean would give back their counts.
    """
    described, known = sample.columns[column], ~np.isnan(sample.x[:, column])
    values: Floats = sample.x[known, column]
    has_labels = described.type in ("category", "ordered")
    if not has_labels and len(values) and ((values > values.min()) & (values < values.max())).any():
        return None
    by_patient = np.lexsort((sample.groups[known], values))
    values, groups = values[by_patient], sample.groups[known][by_patient]
    is_new = (np.diff(values, prepend=np.nan) != 0) | (np.diff(groups, prepend=0) != 0)
    distinct, patients = np.unique(values[is_new], return_counts=True)
    common = distinct[patients >= FEWEST_SHOWN].tolist()
    if has_labels:
        return {value: described.label(int(value)) for value in common if value < len(described.levels)}
    return {value: f"{value:g}" for value in common}
