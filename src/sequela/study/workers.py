"""How many workers a run takes when it is not told."""

from collections.abc import Sequence

from sequela.data.cohort import Cohort
from sequela.runner.pools import available_cores

# Each worker holds its own copies of a fold's rows. This many cells take about 5 GB in all.
MOST_CELLS_AT_ONCE = 60_000_000


def default_workers(cohorts: Sequence[Cohort]) -> int:
    """Every core, unless the table is so large that a laptop with many would run out of memory."""
    cells = max(cohort.sample.x.size for cohort in cohorts)
    return min(available_cores(), max(MOST_CELLS_AT_ONCE // cells, 2))
