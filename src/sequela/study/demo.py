"""Running a bundled cohort."""

from pathlib import Path

from sequela.core.errors import InputError
from sequela.demos import DEFAULT_DEMO, DEMO_FOLDER, demo_names
from sequela.study.results import Results
from sequela.study.run import run


def demo(
    name: str = DEFAULT_DEMO,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    overwrite: bool = False,
) -> Results:
    """The comments that open the demo's study file, with the data's credit, open its report too."""
    if name not in demo_names():
        raise InputError(f"There is no demo '{name}'. The demos are: {', '.join(demo_names())}.")
    study = DEMO_FOLDER / f"{name}.toml"
    notes = [line[2:] for line in study.read_text(encoding="utf-8").splitlines() if line.startswith("# ")]
    return run(study, out=out, workers=workers, overwrite=overwrite, notes=notes)
