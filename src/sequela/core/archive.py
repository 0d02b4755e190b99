"""Plain data in a zip of JSON and arrays: the container of model files and checkpoints.

Reading runs no stored code. Only dataclasses marked `@stored` are rebuilt, and each field must have its
annotated type, because kernels trust what they are given.
"""

import dataclasses
import functools
import hashlib
import io
import json
import math
import types
import typing
import zipfile
import zlib
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sequela.core.errors import DamagedError
from sequela.core.files import whole_file

T = TypeVar("T", bound=type)

HEADER = "header.json"
MOST_UNPACKED_BYTES = 1 << 30
_CLASSES: dict[str, type] = {}
_READ_FAILURES = (
    zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError,
    RuntimeError, OverflowError, OSError,
)  # fmt: skip


def stored(cls: T) -> T:
    """Allow a dataclass in archives. Its name and fields become part of the file format."""
    if _CLASSES.setdefault(cls.__name__, cls).__module__ != cls.__module__:
        raise TypeError(f"Two stored classes are named {cls.__name__}.")
    return cls


def write_archive(path: Path, header: dict[str, Any], value: Any, *, compress: bool = True) -> None:
    """Store `value` beside a JSON header that can be read without understanding the rest."""
    arrays: dict[int, tuple[int, np.ndarray]] = {}
    entries = {
        "contents.json": json.dumps(_encode(value, arrays), allow_nan=False, separators=(",", ":")).encode()
    }
    for number, array in arrays.values():
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, np.asarray(array, order="C"), (1, 0), allow_pickle=False)
        entries[f"arrays/{number}.npy"] = buffer.getvalue()
    entries[HEADER] = json.dumps(header | {"checksum": _checksum(entries)}).encode()
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with whole_file(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, data in entries.items():
            # A ZipInfo carries a fixed date, so equal values give equal files.
            archive.writestr(zipfile.ZipInfo(name), data, method, compresslevel=7)


def read_header(path: Path) -> dict[str, Any]:
    return _read(path, lambda archive: dict(json.loads(archive.read(HEADER))))


def read_archive(path: Path) -> Any:
    def contents(archive: zipfile.ZipFile) -> Any:
        entries = {name: archive.read(name) for name in archive.namelist()}
        if json.loads(entries.pop(HEADER))["checksum"] != _checksum(entries):
            raise DamagedError("its contents do not match its checksum")
        array = functools.cache(lambda number: _parse_array(entries[f"arrays/{number}.npy"]))
        return _decode(json.loads(entries["contents.json"]), array)

    return _read(path, contents)


def _checksum(entries: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(entries):
        digest.update(f"{name} {len(entries[name])} ".encode())
        digest.update(entries[name])
    return digest.hexdigest()


def _read(path: Path, part: typing.Callable[[zipfile.ZipFile], Any]) -> Any:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED_BYTES:
                    raise DamagedError("it unpacks to more than 1 GiB")
                return part(archive)
        except _READ_FAILURES as error:
            raise DamagedError(str(error)) from error


def _parse_array(data: bytes) -> np.ndarray:
    buffer = io.BytesIO(data)
    np.lib.format.read_magic(buffer)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(buffer)
    if fortran_order or dtype.kind not in "fiub":
        raise DamagedError("an array is not plain numbers")
    # The size comes from the bytes present, so a false header cannot ask for memory.
    return np.frombuffer(data, dtype, offset=buffer.tell()).reshape(shape).copy()


def _encode(value: Any, arrays: dict[int, tuple[int, np.ndarray]]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        return {"array": arrays.setdefault(id(value), (len(arrays), value))[0]}
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [_encode(item, arrays) for item in value]}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if dataclasses.is_dataclass(value) and _CLASSES.get(type(value).__name__) is type(value):
        names = [field.name for field in dataclasses.fields(value)]
        fields = {name: _encode(getattr(value, name), arrays) for name in names}
        return {"class": type(value).__name__, "fields": fields}
    raise TypeError(f"A {type(value).__name__} cannot be stored.")


def _decode(value: Any, array: typing.Callable[[int], np.ndarray]) -> Any:
    match value:
        case list():
            return [_decode(item, array) for item in value]
        case {"float": text}:
            return float(text)
        case {"array": number}:
            return array(number)
        case {"tuple": items}:
            return tuple(_decode(item, array) for item in items)
        case {"dict": items}:
            return {key: _decode(item, array) for key, item in items.items()}
        case {"class": name, "fields": encoded}:
            fields = {key: _decode(item, array) for key, item in encoded.items()}
            hints = _field_types(name)
            for key, item in fields.items():
                if not _conforms(item, hints[key]):
                    raise DamagedError(f"{name}.{key} has the wrong type")
            return _CLASSES[name](**fields)
        case dict():
            raise DamagedError("an entry is of no known kind")
    return value


@functools.cache
def _field_types(name: str) -> dict[str, Any]:
    return typing.get_type_hints(_CLASSES[name])


def _conforms(value: Any, hint: Any) -> bool:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if hint is Any:
        return True
    if origin in (typing.Union, types.UnionType):
        return any(_conforms(value, part) for part in parts)
    if origin is typing.Literal:
        return isinstance(value, str | int) and value in parts
    if origin is tuple and isinstance(value, tuple) and parts[-1] is not Ellipsis:
        return len(value) == len(parts) and all(map(_conforms, value, parts))
    if origin in (tuple, list):
        return isinstance(value, origin) and all(_conforms(item, parts[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(_conforms(item, parts[1]) for item in value.values())
    if origin is not None:  # NDArray[scalar]: NumPy versions differ in whether a dtype[...] wraps the scalar.
        scalar = (typing.get_args(parts[-1]) or parts)[-1]
        return isinstance(value, np.ndarray) and value.dtype == scalar
    if typing.is_typeddict(hint):
        return isinstance(value, dict)
    return isinstance(value, int | float) if hint is float else isinstance(value, hint)
