"""From a text file's bytes to its lines."""

import codecs
import io
import re

_BIG5_CHARACTER = re.compile(rb"[\xa1-\xc6][\xa1-\xfe]|[\xa1-\xaf\xb2-\xb4\xb6-\xbe][\x40-\x7e]")
"""Common in Chinese and absent from Western text, whose `Décès` and `°C` are also valid Big5."""
_BLOCK_BYTES = 1 << 22


def encoding_of(data: bytes) -> str:
    """The first encoding that fits. Statistical detectors misjudge tables, which have so few words."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in data[:2]:
        return "utf-16-le" if data[0] else "utf-16-be"
    if _decodes(data, "utf-8"):
        return "utf-8"
    return "cp950" if _BIG5_CHARACTER.search(data) and _decodes(data, "cp950") else "cp1252"


def lines_of(data: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if _is_utf8(encoding) else encoding)


def in_utf8(data: bytes, encoding: str) -> bytes:
    return data if _is_utf8(encoding) else data.decode(encoding).encode()


def count_lines(data: bytes) -> int:
    """Not counting empty lines at the end."""
    end = len(data) - len(data[-1000:]) + len(data[-1000:].rstrip())
    return 1 + (data.count(b"\n", 0, end) or data.count(b"\r", 0, end))


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        blocks = (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
        return data.isascii() or all(codecs.iterdecode(blocks, encoding))
    except UnicodeError:
        return False
