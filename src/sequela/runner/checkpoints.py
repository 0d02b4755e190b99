"""Finished work on disk, so that an interrupted run resumes."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sequela.core.archive import read_archive, write_archive
from sequela.core.errors import DamagedError


class Checkpoints:
    """Results by task name. The caller gives each combination of data, study and code its own folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._seen: set[str] = set()

    def recall(self, names: Mapping[str, str]) -> dict[str, Any]:
        """The stored results among these, by the caller's own key for each full name."""
        found = {}
        for key, name in names.items():
            try:
                found[key] = read_archive(self._path(name))
            except (FileNotFoundError, DamagedError):
                continue
            self._seen.add(name)
        return found

    def store(self, name: str, result: Any, *, replacing_parts: bool = False) -> None:
        write_archive(self._path(name), {}, result, compress=False)
        if replacing_parts:
            for part in [seen for seen in self._seen.copy() if seen.startswith(f"{name}/")]:
                self._path(part).unlink(missing_ok=True)
                self._seen.discard(part)
        self._seen.add(name)

    def _path(self, name: str) -> Path:
        return self.folder / f"{hashlib.sha256(name.encode()).hexdigest()[:24]}.zip"
