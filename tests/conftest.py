import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import sequela
from tests.spreadsheets import BINARY, SCORE, TIME, spreadsheet, study

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside cohorts and files beside the checkout, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the outside cohorts in ../shared")
    return folder


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """The results folder of a study with a score, a yes/no outcome and a time to event, beside data.csv."""
    folder = tmp_path_factory.mktemp("run")
    spreadsheet(400).to_csv(folder / "data.csv", index=False)
    columns = {"bmi": {"range": [10, 70], "unit": "kg/m2"}}
    sequela.run(study(SCORE, BINARY, TIME, columns=columns), folder / "data.csv", out=folder / "results")
    return folder / "results"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)
