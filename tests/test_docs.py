"""Every example in the manual runs, every link leads somewhere, and every public name is explained."""

import inspect
import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import sequela
import sequela.learners
from sequela.cli import main, parser
from sequela.data.outcomes import Binary
from sequela.data.sample import Sample
from sequela.study.spec import Study
from sequela.study.spec_messages import _tables
from sequela.study.study_file import load_study
from tests.spreadsheets import PREDICTORS, spreadsheet

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(.+?)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def name(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    return (ROOT / page).read_text("utf-8")


def examples(page):
    return [(kind, text) for kind, text in BLOCK.findall(read(page)) if kind != "text"]


def words_in_code(page):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", BLOCK.sub("", read(page))))))


@pytest.fixture
def a_readers_files(tmp_path, monkeypatch):
    """The demo cohorts, and small stand-ins for the files that examples suppose the reader to have."""

    def patients(seed):
        frame = spreadsheet(100, seed)
        return frame[PREDICTORS].assign(second_cancer=frame.relapse.str.title())

    shutil.copytree(ROOT / "src/sequela/demos", tmp_path / "src/sequela/demos")
    monkeypatch.chdir(tmp_path)
    patients(0).to_excel("cohort.xlsx", index=False)
    patients(1)[PREDICTORS].to_csv("new_patients.csv", index=False)
    elsewhere = patients(2).assign(hospital=["A", "B"] * 50, nomogram=lambda frame: frame.age / 200)
    elsewhere.to_csv("other_hospitals.csv", index=False)


def stand_in_for_slurm(monkeypatch):
    """One worker on loopback, however many are asked for, and a study for it to run."""
    distributed = pytest.importorskip("distributed")

    class Cluster(distributed.LocalCluster):
        def __init__(self, **_):
            super().__init__(n_workers=1, processes=False, protocol="tcp://", **on_loopback)

        def scale(self, n=1, jobs=None):
            return super().scale(n)

        def wait_for_workers(self, _):
            super().wait_for_workers(1)

    on_loopback = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    monkeypatch.setitem(sys.modules, "dask_jobqueue", SimpleNamespace(SLURMCluster=Cluster))
    study = (
        'data = "cohort.xlsx"\noutcomes = [{ column = "age" }]\nauto.effort = "quick"\nvalidation.folds = 2'
    )
    Path("study.toml").write_text(study, "utf-8")


def run_commands(text, capfd):
    for command, shown in re.findall(r"^(?:\$ )?sequela (.*)\n((?: .*\n)*)", text, re.MULTILINE):
        arguments = shlex.split(command, comments=True)
        if parser().parse_args(arguments).command == "serve":  # It never returns.
            continue
        assert main(arguments) == 0, command
        printed = " ".join(capfd.readouterr().out.split())
        for line in shown.splitlines():
            assert_shown(" ".join(line.split()), printed)


def assert_shown(line, printed):
    """The words must be the same. Numbers move a little with the processor, or a change to a recipe."""
    found = re.search(f"({NUMBER.pattern})".join(map(re.escape, NUMBER.split(line))), printed)
    assert found, line
    for ours, theirs in zip(NUMBER.findall(line)[:1], found.groups(), strict=False):
        assert float(theirs.replace(",", "")) == pytest.approx(float(ours.replace(",", "")), rel=0.25), line


@pytest.mark.usefixtures("a_readers_files")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
def test_the_examples_run(page, capfd, monkeypatch):
    variables = {}
    for kind, text in examples(page):
        match kind.split():
            case ["python"]:
                if "dask_jobqueue" in text:
                    stand_in_for_slurm(monkeypatch)
                exec(text, variables)
            case ["console" | "sh"]:
                run_commands(text, capfd)
            case ["toml", file]:
                Path(file).write_text(text, "utf-8")
            case ["toml"]:
                load_study({"outcomes": [{"column": "score"}]} | tomllib.loads(text))
            case _:
                pytest.fail(f"Nothing checks a block marked {kind!r}.")


def test_the_example_learner_is_ridge_logistic_regression():
    variables, rng = {}, np.random.default_rng(0)
    exec(next(text for kind, text in examples("CONTRIBUTING.md") if kind == "python"), variables)
    x = rng.normal(size=(200, 3))
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), rng.random(200) < 1 / (1 + np.exp(-x[:, 0]))
    learner, sample = variables["RidgeLogistic"](), Sample.of(x, Binary.of(y))
    [setting] = learner.settings(sample, 1, rng)

    expected = LogisticRegression(C=1 / setting["penalty"], tol=1e-8).fit(x, y).predict_proba(x)[:, 1:]
    np.testing.assert_allclose(learner.fit(sample, setting, 1).form(x), expected, atol=1e-5)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings_that_exist(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(target)), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_command_and_flag_is_documented():
    [commands] = [action.choices for action in parser()._actions if action.dest == "command"]
    flags = {flag for one in commands.values() for flag in re.findall(r"--[\w-]+", one.format_usage())}
    assert {*commands, *flags} - words_in_code("docs/commands.md") == set()


def test_every_study_key_is_documented():
    keys = {key for _, keys in _tables(Study, "") for key in keys}
    assert keys - words_in_code("docs/study-file.md") == set()


@pytest.mark.parametrize("module", [sequela, sequela.learners], ids=lambda module: module.__name__)
def test_every_public_name_and_parameter_is_documented(module):
    names = set(module.__all__)
    for public in names - {"InputError", "__version__"}:
        parameters = inspect.signature(getattr(module, public)).parameters.values()
        names |= {one.name for one in parameters if one.kind != one.VAR_KEYWORD}
    assert names - words_in_code("docs/python.md") == set()
