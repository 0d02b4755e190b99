"""Permutation tests of one column against a yes/no outcome, by their χ² limits.

Each test takes the cells of a column in which both classes and two values occur: each value's weight of
controls and of cases. It gives the log of the p-value, which itself underflows at registry sizes.
"""

import math

from sequela.core.arrays import Floats
from sequela.core.compiled import bare_kernel


@bare_kernel
def log_chi_square_tail(statistic: float, degrees: int) -> float:
    """log P(χ² > statistic), by the finite sum that whole degrees of freedom allow."""
    half = statistic / 2
    if half <= 0:
        return 0.0
    if degrees % 2 == 0:
        total = -half
    elif half < 600:
        total = math.log(math.erfc(math.sqrt(half)))
    else:
        total = -half - math.log(math.pi * half) / 2 - 0.5 / half
    for twice_power in range(2 - degrees % 2, degrees - 1, 2):
        term = twice_power / 2 * math.log(half) - half - math.lgamma(twice_power / 2 + 1)
        total = max(total, term) + math.log1p(math.exp(-abs(total - term)))
    return min(total, 0.0)


@bare_kernel
def trend_test(cells: Floats, values: Floats, controls: float, cases: float) -> float:
    """(W − 1) × r² on one degree of freedom."""
    origin = values[len(values) // 2]  # Or the spread of a date would be lost in rounding.
    weight, total, in_cases, squares = controls + cases, 0.0, 0.0, 0.0
    for k in range(len(cells)):
        value, mass = values[k] - origin, cells[k, 0] + cells[k, 1]
        total += mass * value
        in_cases += cells[k, 1] * value
        squares += mass * value * value
    spreads = (squares - total * total / weight) * cases * controls / weight
    if not spreads > 0:
        return math.nan
    return log_chi_square_tail((weight - 1) * (in_cases - total * cases / weight) ** 2 / spreads, 1)


@bare_kernel
def table_test(cells: Floats, controls: float, cases: float) -> float:
    """(W − 1) / W times Pearson's χ², on one degree of freedom less than the levels present."""
    weight, between = controls + cases, 0.0
    for k in range(len(cells)):
        mass = cells[k, 0] + cells[k, 1]
        between += (cells[k, 1] - mass * cases / weight) ** 2 / mass
    return log_chi_square_tail((weight - 1) * between * weight / (cases * controls), len(cells) - 1)
