"""The results folder: one run at a time, and nothing replaced until its successor is whole."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sequela.core.errors import InputError
from sequela.core.files import write_text
from sequela.model.file import PRIVATE
from sequela.runner.checkpoints import Checkpoints

RESULTS_NAME = "results.json"
STUDY_NAME = "study.toml"
_MANIFEST = ".written.json"
_FIRST_SIGNS = (RESULTS_NAME, STUDY_NAME, "report.html", "*.sequela", f"{PRIVATE}/*.sequela")


class ResultsFolder:
    """`key` stands for the data and the study. Work under one key is never mixed with another's.

    Without a key, whatever the folder holds already counts as someone else's.
    """

    def __init__(self, path: Path, key: str | None, overwrite: bool, inputs: tuple[Path, ...]) -> None:
        self.path, self.key, self.overwrite, self.inputs = path, key or uuid.uuid4().hex, overwrite, inputs

    def checkpoints(self, version: str) -> Checkpoints:
        return Checkpoints(self.path / PRIVATE / "checkpoints" / f"{self.key[:16]}-{version}")

    def refuse_others_results(self) -> None:
        found = [
            path for pattern in _FIRST_SIGNS for path in self.path.glob(pattern) if not self._is_input(path)
        ]
        if found and not self.overwrite and self._manifest().get("key") != self.key:
            raise InputError(
                f"'{self.path}' already holds '{found[0].name}', which is not from this study and data. "
                "Choose another folder with --out, or add --overwrite to replace it."
            )

    @contextmanager
    def publishing(self, *, replace_all: bool = True) -> Iterator[Path]:
        """Yield an empty folder. If the block finishes, its files take the place of the earlier ones."""
        # Under private/, what a killed run leaves behind is not passed on with the rest.
        staging = self.path / PRIVATE / ".staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        try:
            yield staging
            self._move_in(staging, replace_all)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            with suppress(OSError):
                staging.parent.rmdir()  # Only an empty folder goes.

    def _move_in(self, staging: Path, replace_all: bool) -> None:
        new = [path.relative_to(staging).as_posix() for path in sorted(staging.rglob("*")) if path.is_file()]
        # A study file that lies here already is the study as run.
        new = [name for name in new if not (name == STUDY_NAME and self._is_input(self.path / name))]
        earlier = self._manifest().get("files", [])
        for name in new:
            self._refuse_to_replace(name, is_ours=name in earlier or not replace_all)
        self._write_manifest(sorted({*earlier, *new}))
        if replace_all:
            # Its absence marks the moment in which the folder holds parts of two runs.
            (self.path / RESULTS_NAME).unlink(missing_ok=True)
            for name in set(earlier) - set(new):
                stale = self.path / name
                if stale.resolve().is_relative_to(self.path.resolve()) and not self._is_input(stale):
                    stale.unlink(missing_ok=True)
        for name in sorted(new, key=lambda name: name == RESULTS_NAME):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.path / name)
        if replace_all:
            self._write_manifest(new)
            for other in (self.path / PRIVATE).glob("checkpoints/*"):
                if not other.name.startswith(self.key[:16]):
                    shutil.rmtree(other, ignore_errors=True)

    def _refuse_to_replace(self, name: str, is_ours: bool) -> None:
        path = self.path / name
        if self._is_input(path):
            raise InputError(
                f"The results would replace the input '{path}'. Choose another folder with --out."
            )
        if path.exists() and not is_ours and not self.overwrite:
            raise InputError(
                f"'{path}' is not from Sequela. Choose another folder with --out, or add --overwrite."
            )

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(source.exists() and path.samefile(source) for source in self.inputs)

    def _manifest(self) -> dict:
        return read_manifest(self.path)

    def _write_manifest(self, files: list[str]) -> None:
        write_text(self.path / _MANIFEST, json.dumps({"key": self.key, "files": files}))


def read_manifest(folder: Path) -> dict:
    """The key of the run that wrote this folder, and the files that it wrote."""
    try:
        return dict(json.loads((folder / _MANIFEST).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


@contextmanager
def open_folder(
    path: Path, key: str | None, *, overwrite: bool = False, inputs: tuple[Path, ...] = ()
) -> Iterator[ResultsFolder]:
    """Hold the folder for one command. The system frees the lock if the process is killed."""
    if path.exists() and not path.is_dir():
        raise InputError(f"'{path}' is a file. Give --out the name of a folder.")
    folder = ResultsFolder(path, key, overwrite, inputs)
    folder.refuse_others_results()
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"Another run is using '{path}'. Wait for it, or choose another --out.") from error
    try:
        yield folder
    finally:
        lock.release()
