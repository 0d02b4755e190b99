"""The results folder: one run at a time, and nothing replaced until its successor is whole."""

import hashlib
import itertools
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sequela.core.errors import InputError
from sequela.core.files import refuse_if_in_use, write_text
from sequela.core.sources import package_digest
from sequela.model.names import MODEL_NAME, PRIVATE
from sequela.runner.checkpoints import Checkpoints

RESULTS_NAME = "results.json"
STUDY_NAME = "study.toml"
_MANIFEST = ".written.json"
_MODELS = (MODEL_NAME, f"{PRIVATE}/{MODEL_NAME}", "regression.sequela", "short.sequela")
_FIRST_SIGNS = (RESULTS_NAME, STUDY_NAME, "report.html", *_MODELS)


class ResultsFolder:
    """`key` stands for the data and the study. Work under one key is never mixed with another's.

    Without a key, whatever the folder holds already counts as someone else's.
    """

    def __init__(self, path: Path, key: str | None, overwrite: bool, inputs: tuple[Path, ...]) -> None:
        self.path, self.key, self.overwrite, self.inputs = path, key or uuid.uuid4().hex, overwrite, inputs

    def checkpoints(self, version: str) -> Checkpoints:
        return Checkpoints(self.path / PRIVATE / "checkpoints" / f"{self._work_name()}-{version}")

    def _work_name(self) -> str:
        """Folds fitted by older code would not validate the model that this code fits."""
        return f"{self.key[:16]}-{package_digest()[:8]}"

    def refuse_others_results(self) -> None:
        found = [name for name in _FIRST_SIGNS if (self.path / name).exists() and not self._is_input(name)]
        if found and not self.overwrite and read_manifest(self.path)[0] != self.key:
            raise InputError(
                f"'{self.path}' already holds '{found[0]}', which is not from this study and data. "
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
        files = (path for path in sorted(staging.rglob("*")) if path.is_file())
        new = {path.relative_to(staging).as_posix(): _digest(path) for path in files}
        earlier = read_manifest(self.path)[1]
        # A study file that lies here already is the study as run, and stays as it is.
        kept = {name: digest for name, digest in earlier.items() if self._is_input(name) or not replace_all}
        if self._is_input(STUDY_NAME):
            new.pop(STUDY_NAME, None)
        for name in new:
            self._check_replaceable(name, is_ours=name in earlier or not replace_all)
        # results.json goes first and returns last, so a folder that has it holds one run alone.
        names = [RESULTS_NAME, *_MODELS, *earlier, *new] if replace_all else [*new]
        outdated = [name for name in dict.fromkeys(names) if not self._is_input(name)]
        for name in outdated:
            refuse_if_in_use(self.path / name)
        for name in outdated:
            # A folder that was copied without its manifest can only be compared with what is written now.
            self._keep_if_edited(name, earlier.get(name, None if replace_all else new[name]))
        self._write_manifest(dict.fromkeys(new) | earlier)
        for name in outdated if replace_all else ():
            (self.path / name).unlink(missing_ok=True)
        for name in sorted(new, key=lambda name: name == RESULTS_NAME):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.path / name)
        self._write_manifest(kept | new)
        for other in (self.path / PRIVATE).glob("checkpoints/*") if replace_all else ():
            if not other.name.startswith(self._work_name()):
                shutil.rmtree(other, ignore_errors=True)

    def _check_replaceable(self, name: str, is_ours: bool) -> None:
        path = self.path / name
        if not path.exists():
            return
        if self._is_input(name):
            raise InputError(f"The results would replace the input '{path}'. Choose another --out.")
        if not is_ours and not self.overwrite:
            raise InputError(f"'{path}' is not from Sequela. Choose another --out, or add --overwrite.")
        if path.is_dir() or not os.access(path, os.W_OK):
            raise InputError(f"'{path}' is read-only or a folder, and cannot be replaced.")

    def _keep_if_edited(self, name: str, digest: str | None) -> None:
        """People write their paper in manuscript.docx, so a file that was changed is set aside, not lost."""
        path = self.path / name
        if digest and path.is_file() and _digest(path) != digest:
            names = (path.with_stem(f"{path.stem} (edited {number})") for number in itertools.count(1))
            path.rename(next(aside for aside in names if not aside.exists()))

    def _is_input(self, name: str) -> bool:
        path = self.path / name
        return path.exists() and any(source.exists() and path.samefile(source) for source in self.inputs)

    def _write_manifest(self, files: dict[str, str | None]) -> None:
        write_text(self.path / _MANIFEST, json.dumps({"key": self.key, "files": files}))


def place_of(name: str, *, private: bool) -> str:
    return f"{PRIVATE}/{name}" if private else name


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> tuple[str | None, dict[str, str | None]]:
    """The key of the run that wrote this folder, and the digest of each file that it wrote there."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
        inside = (
            name for name in manifest["files"] if (folder / name).resolve().is_relative_to(folder.resolve())
        )
        return manifest["key"], {name: manifest["files"][name] for name in inside}
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None, {}


def _require_writable(folder: Path) -> None:
    """Only trying tells on Windows, where a refused lock would pass for one that another run holds."""
    trial = folder / f".{uuid.uuid4().hex}.partial"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        trial.touch()
        trial.unlink()
    except OSError as error:
        raise InputError(
            f"'{folder}' cannot be written to ({error.strerror}). Use a folder, or a copy of this one, "
            "in a place of your own."
        ) from error


@contextmanager
def open_folder(
    path: Path, key: str | None, *, overwrite: bool = False, inputs: tuple[Path, ...] = ()
) -> Iterator[ResultsFolder]:
    """Hold the folder for one command. The system frees the lock if the process is killed."""
    if path.exists() and not path.is_dir():
        raise InputError(f"'{path}' is a file. Give --out the name of a folder.")
    folder = ResultsFolder(path, key, overwrite, inputs)
    folder.refuse_others_results()
    _require_writable(path)
    lock = FileLock(path / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"Another run is using '{path}'. Wait for it, or choose another --out.") from error
    try:
        yield folder
    finally:
        lock.release()
