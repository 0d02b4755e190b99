"""Leaving out rows of no weight, for learners whose splits or knots they would otherwise move."""

from sequela.core.errors import LearnerError
from sequela.data.sample import Sample


def weighed_rows(sample: Sample) -> Sample:
    weighed = sample.weights > 0
    if not weighed.any():
        raise LearnerError("every row has a weight of zero")
    return sample if weighed.all() else sample.counted(sample.counts * weighed)
