"""Permutation tests of one column against a yes/no outcome, by their χ² limits.

Each test takes a node's rows, leaves out the blanks, and gives the log of its p-value, because the p-value
itself underflows at registry sizes. It gives NaN where the column or the outcome does not vary.
"""

import math

import numpy as np

from sequela.core.arrays import Floats, Ints, Ints32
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
def trend_test(x: Floats, rows: Ints, cases: Floats, controls: Floats) -> float:
    """(W − 1) × r² on one degree of freedom."""
    origin = np.nan  # Measured from one of its own values, a constant column has exactly no spread.
    all_cases = all_controls = total = in_cases = squares = 0.0
    for signed_row in rows:
        row = np.uint64(signed_row)
        if np.isnan(x[row]):
            continue
        if np.isnan(origin):
            origin = x[row]
        value, mass = x[row] - origin, cases[row] + controls[row]
        all_cases += cases[row]
        all_controls += controls[row]
        total += mass * value
        in_cases += cases[row] * value
        squares += mass * value * value
    weight = all_cases + all_controls
    spreads = (squares - total * total / weight) * all_cases * all_controls / weight
    if not spreads > 0:
        return np.nan
    return log_chi_square_tail((weight - 1) * (in_cases - total * all_cases / weight) ** 2 / spreads, 1)


ROWS, CASES, CONTROLS = range(3)


@bare_kernel
def tabulate(ranks: Ints32, rows: Ints, counts: Ints, cases: Floats, controls: Floats, table: Floats) -> None:
    """Fill the table, which has a line for each rank or code, with ROWS, CASES and CONTROLS."""
    for rank in range(len(table)):
        table[rank, ROWS] = table[rank, CASES] = table[rank, CONTROLS] = 0
    for signed_row in rows:
        row = np.uint64(signed_row)
        if ranks[row] >= 0:
            line = np.uint64(ranks[row])
            table[line, ROWS] += counts[row]
            table[line, CASES] += cases[row]
            table[line, CONTROLS] += controls[row]


@bare_kernel
def table_test(table: Floats) -> float:
    """(W − 1) / W times Pearson's χ², on one degree of freedom less than the levels present."""
    cases = controls = 0.0
    for level in range(len(table)):
        cases, controls = cases + table[level, CASES], controls + table[level, CONTROLS]
    weight, between, present = cases + controls, 0.0, 0
    for level in range(len(table)):
        mass = table[level, CASES] + table[level, CONTROLS]
        if mass > 0:
            between += (table[level, CASES] - mass * cases / weight) ** 2 / mass
            present += 1
    if present < 2 or not cases * controls > 0:
        return np.nan
    return log_chi_square_tail((weight - 1) * between * weight / (cases * controls), present - 1)
