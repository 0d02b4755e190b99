"""Small pieces of prose, and users' text made fit to show."""

import re
import unicodedata
from collections.abc import Iterable

NARROWEST = 0.6
# Controls drive terminals and are illegal in XML; the direction overrides reorder what follows them.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_BREAKS = re.compile("[\t\r\n\u2028\u2029]+")


def harmless(text: str) -> str:
    """The text on one line, with each control character shown as the replacement sign."""
    return _UNSHOWABLE.sub("\ufffd", _LINE_BREAKS.sub(" ", text))


def width(text: str) -> float:
    """About how many small Latin letters the text is as wide as, in whichever font it is shown."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MW…%@":
        return 1.8
    return NARROWEST if letter in " .,:;'()-/Ifijlrt" else 1.4 if letter.isupper() or letter in "mw" else 1


def shortened(text: str, most: float) -> str:
    """At most `most` letters wide. The middle goes, because long names tend to differ at their ends."""
    if width(text) <= most:
        return text
    kept = min(len(text) - 1, int(most / NARROWEST))
    while width(short := f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}") > most:
        kept -= 1
    return short


def slug(text: str) -> str:
    """A part of a file name that is valid on every system, in the text's own script."""
    return re.sub(r"\W+", "-", text.lower())[:40].strip("-")


def listed(names: Iterable[object], most: int = 30, word: str = "and") -> str:
    """Such as "a, b and c", or "a, b and 40 more"."""
    parts = [str(name) for name in names]
    if len(parts) > most + 1:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]])) or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
