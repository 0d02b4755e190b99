"""Small pieces of prose, and users' text made fit to show."""

import re
from collections.abc import Iterable

# Controls drive terminals and are illegal in XML; the direction overrides reorder what follows them.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_BREAKS = re.compile("[\t\r\n\u2028\u2029]+")


def harmless(text: str) -> str:
    """The text on one line, with each control character shown as the replacement sign."""
    return _UNSHOWABLE.sub("\ufffd", _LINE_BREAKS.sub(" ", text))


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


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(round(seconds), 1)} s"
    return f"about {round(seconds / 60)} min" if seconds < 5400 else f"about {seconds / 3600:.1f} h"
