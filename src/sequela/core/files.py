"""Writing a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sequela.core.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        refuse_if_in_use(path)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def refuse_if_in_use(path: Path) -> None:
    """Windows cannot replace or delete a file that a program has open. Renaming it to itself finds out."""
    try:
        with suppress(FileNotFoundError, FileExistsError):
            path.rename(path)
    except PermissionError as error:
        raise InputError(f"'{path}' cannot be replaced. If a program has it open, close it there.") from error


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding=encoding, newline="")


def refuse_to_replace(path: Path, overwrite: bool, *, inputs: tuple[Path, ...] = ()) -> None:
    """Stop before an existing file is replaced unasked, or an input is replaced at all."""
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"'{path}' is an input of this command. Choose another name with --out.")
    if path.is_dir():
        raise InputError(f"'{path}' is a folder. Give --out the name of a file.")
    if not overwrite:
        raise InputError(f"'{path}' exists already. Choose another name with --out, or add --overwrite.")
