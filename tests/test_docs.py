"""Every example in the manual runs, and every link leads somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from sequela.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
BLOCK = re.compile(r"^```(console|python|toml [\w.-]+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "src/sequela/demos", tmp_path / "src/sequela/demos")
    monkeypatch.chdir(tmp_path)
    variables = {}
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(text, variables)
        elif kind == "console":
            for command in re.findall(r"^\$ sequela (.*)", text, re.MULTILINE):
                assert main(shlex.split(command)) == 0, command
        else:
            Path(kind.split()[1]).write_text(text, "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_that_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
