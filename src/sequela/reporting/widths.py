"""How much room text takes in a figure or a table."""

import unicodedata

NARROWEST = 0.6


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
