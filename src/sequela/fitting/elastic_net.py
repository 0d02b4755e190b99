"""The elastic net along a path of penalties, by coordinate descent on a Gram matrix."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.compiled import vector_kernel

TOLERANCE = 1e-7


def elastic_net_path(
    gram: Floats, moments: Floats, l1: Floats, l2: Floats, tolerance: float = TOLERANCE
) -> Floats:
    """For each k, the b that minimises ½ bᵀ·gram·b − momentsᵀb + l1[k]·Σ|b| + ½ l2[k]·Σb².

    With centred x and y, gram = xᵀx/n and moments = xᵀy/n, this is scikit-learn's objective for
    l1 = alpha·l1_ratio and l2 = alpha·(1 − l1_ratio). Each solution starts the next, so let penalties fall.
    The tolerance is relative to the gain from the best single column.
    """
    path = np.zeros((len(l1), len(moments)))
    _follow(gram, moments, l1, l2, tolerance, path)
    return path


@vector_kernel
def _follow(gram: Floats, moments: Floats, l1: Floats, l2: Floats, tolerance: float, path: Floats) -> None:
    for k in range(len(path)):
        for j in range(len(moments)):
            path[k, j] = path[max(k - 1, 0), j]
        descend(gram, moments, l1[k], l2[k], tolerance, path[k])


@vector_kernel
def descend(
    gram: Floats, moments: Floats, l1: float, l2: float, tolerance: float, coefficients: Floats
) -> None:
    """Improve the coefficients in place, for one pair of penalties."""
    columns, gradient, scale = len(moments), moments.copy(), 0.0
    for j in range(columns):
        scale = max(scale, moments[j] ** 2 / max(gram[j, j], 1e-300))
        if coefficients[j] != 0:
            for other in range(columns):
                gradient[other] -= coefficients[j] * gram[j, other]
    for _ in range(2000):
        largest_gain = 0.0
        for j in range(columns):
            if gram[j, j] <= 0:
                continue
            pull = gradient[j] + gram[j, j] * coefficients[j]
            shrunk = np.sign(pull) * max(abs(pull) - l1, 0.0) / (gram[j, j] + l2)
            change = shrunk - coefficients[j]
            if change != 0:
                coefficients[j] = shrunk
                for other in range(columns):
                    gradient[other] -= change * gram[j, other]
                largest_gain = max(largest_gain, gram[j, j] * change * change)
        if largest_gain <= tolerance * scale:
            return
