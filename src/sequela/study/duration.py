"""How long a run is expected to take."""

from collections.abc import Sequence

from sequela.data.cohort import Cohort
from sequela.runner.pools import available_cores
from sequela.study.spec import Study


def expected_seconds(study: Study, cohorts: Sequence[Cohort], workers: int | None = None) -> float:
    return 10.0 * len(cohorts) / (workers or available_cores())
