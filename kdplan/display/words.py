"""Names, counts and times as text. Imports nothing slow."""

import unicodedata


def printable(text: object) -> str:
    r"""Spell out the characters that would steer a terminal or break XML.

    >>> print(printable("größe\n\x1b[2J"))
    größe\n\x1b[2J
    """
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def short(name: object, most: int = 44) -> str:
    """Shorten a name in the middle, since both of its ends may tell it from others.

    >>> short("HistGradientBoostingClassifier", 16)
    'HistG…Classifier'
    """
    text, start = printable(name), (most - 1) // 3
    return text if len(text) <= most else f"{text[:start]}…{text[start + 1 - most :]}"


def ems(text: str) -> float:
    """Estimate a line's width in DejaVu Sans, the widest font that a viewer is likely to choose."""
    return sum(map(_advance, text))


def _advance(char: str) -> float:
    if char in "mwMW%@…" or unicodedata.east_asian_width(char) in "WF":
        return 1.0
    if char in "fijlrtIJ .,:;'()|":
        return 0.35
    return 0.84 if char in "=<>+" else 0.7 if char.isupper() else 0.62


def count(number: int, noun: str) -> str:
    """Write a number with its noun.

    >>> count(1, "step"), count(1200, "row")
    ('1 step', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """Write a time in the unit that suits it.

    >>> [duration(seconds) for seconds in (0.0002, 0.25, 12.34, 150)]
    ['<1 ms', '250 ms', '12.3 s', '2.5 min']
    """
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.1f} min"
