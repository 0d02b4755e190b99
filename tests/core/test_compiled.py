import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sequela

CALLER = """
from sequela.core import (
    callee,
)
from sequela.core.compiled import kernel

@kernel
def doubled():
    return 2 * callee.value()
"""
CALLEE = """
from sequela.core.compiled import kernel
from sequela.core.constant import VALUE

@kernel
def value():
    return VALUE
"""
CALL = "from sequela.core.caller import doubled; print(doubled(), len(doubled.stats.cache_misses))"


@pytest.fixture
def core(tmp_path):
    """A copy of the package's core, with a kernel that reaches a constant two files away."""
    core = tmp_path / "sequela" / "core"
    shutil.copytree(Path(sequela.__file__).parent / "core", core, ignore=shutil.ignore_patterns("__py*"))
    files = {"../__init__": "", "caller": CALLER, "callee": CALLEE, "constant": "VALUE = 1"}
    for name, text in files.items():
        (core / f"{name}.py").write_text(text)
    return core


def test_a_kernel_is_compiled_again_only_when_something_that_it_draws_on_changes(core, tmp_path):
    def result_and_compilations():
        return subprocess.check_output([sys.executable, "-B", "-c", CALL], cwd=tmp_path, text=True).split()

    assert result_and_compilations() == ["2", "1"]
    (core / "text.py").write_text("")
    assert result_and_compilations() == ["2", "0"]
    (core / "constant.py").write_text("VALUE = 5")
    assert result_and_compilations() == ["10", "1"]
