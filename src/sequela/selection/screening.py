"""Correlations, and the cut to the most promising columns that keeps a wide table affordable."""

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.sample import Sample
from sequela.fitting.moments import Moments


def relevance(sample: Sample) -> Floats:
    """Each column's absolute correlation with the outcome; 0 if either is constant."""
    shares = sample.mass / sample.mass.sum()
    x, y = sample.x - shares @ sample.x, sample.y - shares @ sample.y
    return _ratio(np.abs((shares * y) @ x), np.sqrt(np.einsum("i,ij,ij->j", shares, x, x) * (shares @ y**2)))


def redundancy(sample: Sample) -> Floats:
    """The absolute correlation of each pair of columns."""
    gram = Moments.of(sample).gram
    deviations = np.sqrt(np.diag(gram))
    return _ratio(np.abs(gram), np.outer(deviations, deviations))


def most_relevant(sample: Sample, count: int) -> Ints:
    """Up to this many columns that vary, in their own order."""
    varying = np.flatnonzero((sample.x != sample.x[0]).any(axis=0))
    if len(varying) <= count:
        return varying
    return np.sort(varying[np.argsort(-relevance(sample)[varying], kind="stable")[:count]])


def _ratio(covariances: Floats, scales: Floats) -> Floats:
    return np.minimum(np.divide(covariances, scales, out=np.zeros_like(scales), where=scales > 0), 1)
