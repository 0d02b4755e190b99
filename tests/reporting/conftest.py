import pytest

from sequela.reporting.write import write_report
from tests.reporting import examples


@pytest.fixture(scope="session")
def study():
    """One outcome of each type, each by another recipe. Copy it before changing it."""
    return examples.results(*map(examples.outcome, examples.RECIPES))


@pytest.fixture(scope="session")
def untidy_folder(tmp_path_factory):
    """The report of a study in which all that a user can type is awkward."""
    outcomes = [examples.outcome(kind, examples.awkward) for kind in examples.RECIPES]
    folder = tmp_path_factory.mktemp("untidy")
    write_report(examples.results(*outcomes, title=examples.awkward("title")), folder)
    return folder
