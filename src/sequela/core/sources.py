"""Digests of Sequela's own source, so that nothing kept from older code is used by newer."""

import functools
import hashlib
import re
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# Parsing the files instead would add a tenth of a second to every command.
_IMPORT = re.compile(r"^ *(?:from|import) (sequela[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)


@functools.cache
def package_digest() -> str:
    """Unlike the release number, it tells apart any two installs from git."""
    files = sorted((_ROOT / "sequela").rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


@functools.cache
def source_digest(module: str) -> str:
    """It changes with the release, the module, or any file of Sequela that it imports, however indirectly."""
    files: dict[str, bytes] = {}
    waiting = [module, "sequela.core.version"]
    while waiting:
        if (name := waiting.pop()) not in files:
            files[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(b"".join(files.values())).hexdigest()


@functools.cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A file's digest and the modules that it imports. Nothing, for a name that is no module."""
    place = _ROOT.joinpath(*module.split("."))
    path = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
    if not path.is_file():
        return b"", []
    text, imported = path.read_text(encoding="utf-8"), []
    for home, names in _IMPORT.findall(text):
        imported.append(home)
        if _ROOT.joinpath(*home.split(".")).is_dir():
            imported += [f"{home}.{name}" for name in re.findall(r"\w+", names)]
    return hashlib.sha256(text.encode()).digest(), imported
