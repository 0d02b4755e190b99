import os
import subprocess
import sys
from pathlib import Path

STORED = Path(__file__).parents[1] / "formats" / "format-1.1"


def test_a_narrow_code_page_keeps_a_minus_sign_and_stops_nothing(tmp_path):
    command = [sys.executable, "-m", "sequela", "report", "é −0.5 患"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, capture_output=True, cwd=tmp_path, env=environment)

    assert done.returncode == 2
    assert "é -0.5 \\u60a3" in done.stderr.decode("cp1252")


def test_predicting_imports_no_library_that_it_does_not_use(tmp_path):
    code = "import sys; from sequela.cli import main; assert main() == 0; print(*sys.modules)"
    arguments = ["predict", STORED / "auto", STORED / "patients.csv", "--out", tmp_path / "out.csv"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, check=True)

    assert not {"scipy.linalg", "pandas", "sklearn", "matplotlib"} & set(done.stdout.decode().split())
