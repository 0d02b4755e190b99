"""Functions for loops that must vectorise, which a call to the C library would prevent."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.compiled import vector_kernel

f32 = np.float32


@vector_kernel
def exp32(x: np.float32) -> np.float32:
    """The argument is clipped to ±25, which keeps slow subnormal numbers out of later products."""
    x = x if x > f32(-25) else f32(-25)
    x = x if x < f32(25) else f32(25)
    twos = np.rint(x * f32(1.4426950408889634))
    z = x - twos * f32(0.6931471805599453)
    tail = f32(1 / 6) + z * (f32(1 / 24) + z * (f32(1 / 120) + z * f32(1 / 720)))
    power = np.int32((np.int32(twos) + 127) << 23).view(np.float32)
    return power * (f32(1) + z * (f32(1) + z * (f32(1 / 2) + z * tail)))


@vector_kernel
def log1p32(x: np.float32) -> np.float32:
    """For x in [0, 1], by the series of 2·artanh(x / (2 + x))."""
    z = x / (f32(2) + x)
    s = z * z
    tail = f32(2 / 7) + s * (f32(2 / 9) + s * (f32(2 / 11) + s * f32(2 / 13)))
    return z * (f32(2) + s * (f32(2 / 3) + s * (f32(2 / 5) + s * tail)))


@vector_kernel
def dot(first: Floats, longer: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * longer[k]
    return total
