import numpy as np
import pytest

from sequela.data.cohort import Cohort, Grouping
from sequela.study import duration, workers
from sequela.study.duration import expected_seconds
from sequela.study.study_file import load_study
from tests.samples import binary_sample, score_sample

RECIPES = ["auto", "stacknet", "pruned-stack"]


def seconds(recipe="auto", rows=300, outcomes=1, workers=1, sites=0, **keys):
    is_score = recipe == "stacknet"
    outcome = {"column": "y"} if is_score else {"column": "y", "event": "yes"}
    study = load_study({"recipe": recipe, "outcomes": [outcome], **keys})
    by = Grouping("site", tuple(map(str, range(sites))), np.arange(rows) % sites) if sites else None
    cohort = Cohort("y", (score_sample if is_score else binary_sample)(rows), np.arange(rows), by=by)
    return expected_seconds(study, [cohort] * outcomes, workers)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(
    "more", [{"rows": 3000}, {"outcomes": 2}, {"bootstrap": 20}, {"validation": {"folds": 5, "repeats": 2}}]
)
def test_more_work_takes_longer(recipe, more):
    assert seconds(recipe, **more) > 1.2 * seconds(recipe)


@pytest.mark.parametrize(
    ("recipe", "options"),
    [("auto", {"effort": "quick"}), ("stacknet", {"settings": 5}), ("pruned-stack", {"repeats": 1})],
)
def test_a_smaller_budget_takes_less(recipe, options):
    assert seconds(recipe, **{recipe: options}) < seconds(recipe)


def test_leaving_out_each_of_five_sites_costs_what_five_folds_do():
    by_site = seconds(sites=5, validation={"by": "site"})
    assert by_site == pytest.approx(seconds())
    assert seconds(sites=5, validation={"by": "site", "test": ["0"]}) < by_site


def test_workers_help_only_up_to_the_cores(monkeypatch):
    for module in (duration, workers):
        monkeypatch.setattr(module, "available_cores", lambda: 4)
    assert seconds(workers=1) / 4 < seconds(workers=4) < seconds(workers=2) < seconds(workers=1)
    assert seconds(workers=64) == seconds(workers=None) == seconds(workers=4)
