"""The outer folds that a study asks for, which `check` tries and `run` uses."""

from sequela.data.cohort import Cohort
from sequela.runner.runner import Runner
from sequela.study.spec import Study
from sequela.validation.splits import Split, outer_splits


def study_splits(cohort: Cohort, study: Study, test: tuple[str, ...]) -> list[Split]:
    """`test` is the study's own, spelled as the labels of `cohort.by`."""
    design = study.validation.model_dump(exclude_none=True, exclude={"by", "test"})
    return outer_splits(cohort, Runner(study.seed).rng("outer folds"), test=test, **design)
