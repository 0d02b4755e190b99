"""Exponentials in full precision for loops that must vectorise. NumPy takes these one value at a time."""

import math

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.compiled import bare_kernel, inlined

# log 2 in two parts, of which the first has so few digits that its multiples are exact.
_LOG_2, _REST_OF_LOG_2 = 0.693145751953125, 1.4286068203094173e-06
_SERIES = tuple(1 / math.factorial(k) for k in range(13, 0, -1))
# Adding this leaves a number's nearest integer in its lowest bits.
_ROUNDER = 1.5 * 2.0**52


@inlined
def expm1(x: float) -> float:
    """exp(x) − 1, with x clipped to ±700."""
    x = -700.0 if x < -700 else 700.0 if x > 700 else x
    rounded = np.float64(x / _LOG_2 + _ROUNDER)
    twos = rounded - _ROUNDER
    z, series = x - twos * _LOG_2 - twos * _REST_OF_LOG_2, 0.0
    for coefficient in _SERIES:
        series = (series + coefficient) * z
    power = np.int64((rounded.view(np.int64) + 1023) << 52).view(np.float64)
    return power * series + (power - 1)


def tanh(x: Floats) -> Floats:
    out = x.copy(order="K")
    _tanh(out.ravel(order="K"))
    return out


@bare_kernel
def _tanh(values: Floats) -> None:
    for k in range(len(values)):
        grown = expm1(2 * values[k])
        values[k] = grown / (grown + 2)
