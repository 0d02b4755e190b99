"""The elastic net along a path of penalties, by coordinate descent on a Gram matrix."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.compiled import vector_kernel


def elastic_net_path(
    gram: Floats,
    moments: Floats,
    l1: Floats,
    l2: Floats,
    start: Floats | None = None,
    tolerance: float = 1e-7,
) -> Floats:
    """For each k, the b that minimises ½ bᵀ·gram·b − momentsᵀb + l1[k]·Σ|b| + ½ l2[k]·Σb².

    With centred x and y, gram = xᵀx/n and moments = xᵀy/n, this is scikit-learn's objective for
    l1 = alpha·l1_ratio and l2 = alpha·(1 − l1_ratio). Each solution starts the next, so let penalties fall.
    The tolerance is relative to the gain from the best single column.
    """
    coefficients = np.zeros(len(moments)) if start is None else start.copy()
    path = np.empty((len(l1), len(moments)))
    scale = (moments**2 / np.maximum(np.diag(gram), 1e-300)).max(initial=0.0)
    _descend(gram, moments - gram @ coefficients, coefficients, l1, l2, tolerance * scale, path)
    return path


@vector_kernel
def _descend(
    gram: Floats,
    gradient: Floats,
    coefficients: Floats,
    l1: Floats,
    l2: Floats,
    tolerance: float,
    path: Floats,
) -> None:
    columns = len(gradient)
    for k in range(len(l1)):
        for _ in range(2000):
            largest_gain = 0.0
            for j in range(columns):
                if gram[j, j] <= 0:
                    continue
                pull = gradient[j] + gram[j, j] * coefficients[j]
                shrunk = np.sign(pull) * max(abs(pull) - l1[k], 0.0) / (gram[j, j] + l2[k])
                change = shrunk - coefficients[j]
                if change != 0:
                    coefficients[j] = shrunk
                    for other in range(columns):
                        gradient[other] -= change * gram[j, other]
                    largest_gain = max(largest_gain, gram[j, j] * change * change)
            if largest_gain <= tolerance:
                break
        for j in range(columns):
            path[k, j] = coefficients[j]
