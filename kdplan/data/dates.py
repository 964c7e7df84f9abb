"""Dates as people write them. A column has one spelling, which ISO dates may always replace."""

import re
from datetime import timezone, tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa

from kdplan.data.cells import matches
from kdplan.errors import DataError

ISO = "ISO8601"
NO_DATE = np.datetime64("NaT", "us")

_ISO_SHAPE = r"\d{4}-\d\d|\d{4}[-/.]\d\d?[-/.]\d\d?([T ]\d.*)?"
_CLOCK_SHAPE = r"(,? \d\d?:\d\d.*)?"
_OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_CLOCKS += [" %H:%M:%S%z", " %H:%M:%S %z"]
_FIELD_SHAPES = {
    "%d": r"\d\d?",
    "%m": r"\d\d?",
    "%Y": r"\d{4}",
    "%y": r"\d\d",
    "%b": "[A-Za-z]{3}",
    "%B": "[A-Za-z]{3,9}",
}
_NUMERIC = [f"%d{mark}%m{mark}{year}" for mark in "/-." for year in ("%Y", "%y")]
_NUMERIC += [f"%m{mark}%d{mark}{year}" for mark in "/-" for year in ("%Y", "%y")] + ["%y-%m-%d"]
_NAMED = [
    layout.replace("%b", month)
    for layout in ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%b %d %Y", "%b %Y")
    for month in ("%b", "%B")
]
_SHAPES = {
    layout: re.sub("%.", lambda field: _FIELD_SHAPES[field[0]], re.escape(layout)) + _CLOCK_SHAPE
    for layout in _NUMERIC + _NAMED
}
_SHAPES = {layout: shape.replace(r"\ ", ",? ") for layout, shape in _SHAPES.items()}
_SHAPES["%d.%m.%y"] = r"\d\d\.\d\d\.\d\d" + _CLOCK_SHAPE  # 1.2.10 is a version.
_SHAPES[ISO] = _ISO_SHAPE
ANY_DATE = "|".join(_SHAPES.values())


def fitting_formats(labels: pa.Array) -> list[str]:
    """Return the formats that read the most of these texts: several if they are ambiguous.

    >>> fitting_formats(pa.array(["01/02/2024"])), fitting_formats(pa.array(["13/02/2024"]))
    (['%d/%m/%Y', '%m/%d/%Y'], ['%d/%m/%Y'])
    """
    labels = labels.filter(~matches(labels, _ISO_SHAPE))
    shaped = [layout for layout, shape in _SHAPES.items() if matches(labels, shape).any()]
    if len(shaped) <= 1:
        return shaped or [ISO]
    read = {layout: ~np.isnat(parse_dates(labels, layout)) for layout in shaped}
    best = max(shaped, key=lambda layout: read[layout].sum())
    if best not in _NUMERIC:
        return [best]
    # A rival either reads as much, or reads what the best cannot: the column mixes two orders.
    rivals = [
        layout
        for layout in shaped
        if layout in _NUMERIC and layout != best and layout[1] != best[1]
        if read[layout].sum() == read[best].sum() or (read[layout] & ~read[best]).any()
    ]
    return [best, *rivals]


def with_offsets(labels: pa.Array) -> np.ndarray:
    """Return, for each text, whether it states its time zone."""
    return matches(labels, f".*{_OFFSET}")


def zone_name(zone: tzinfo) -> str:
    """Return a name for the zone that pandas reads back, or else UTC."""
    if isinstance(zone, timezone):
        return str(timezone(zone.utcoffset(None)))
    return getattr(zone, "key", None) or "UTC"


def local_times(moments: pd.Series, zone: str | None) -> np.ndarray:
    """Return the time on the clocks of this zone, or without one, on each moment's own clock."""
    if zone and moments.dt.tz:
        moments = moments.dt.tz_convert(zone)
    try:
        return moments.dt.tz_localize(None).dt.as_unit("us").to_numpy()
    except pd.errors.OutOfBoundsDatetime as error:
        raise DataError(
            f"Column {moments.name!r} holds an impossible date ({error}). If it was made from "
            "numbers, check their unit."
        ) from error


def parse_dates(labels: pa.Array, layout: str, zone: str | None = None) -> np.ndarray:
    """Return the local time of each text, or NaT if it is no date.

    Spellings that cannot be misread are accepted beside the given one.
    """
    dates = np.full(len(labels), NO_DATE)
    waiting = np.flatnonzero(matches(labels, r"(?s).*\d.*"))
    for day in dict.fromkeys([layout, ISO, *_NAMED]):
        if not len(waiting):
            break
        rows = waiting[matches(labels.take(waiting), _SHAPES.get(day, ".*"))]
        if len(rows):
            dates[rows] = _parse_as(labels.take(rows), day, zone)
            waiting = waiting[np.isnat(dates[waiting])]
    return dates


def _parse_as(labels: pa.Array, day: str, zone: str | None) -> np.ndarray:
    """Read texts whose day is written in one way, whatever their clocks and offsets."""
    texts = pd.Series(labels, dtype="str")
    zoned = with_offsets(labels)
    if zoned.any() and not zone and "%z" not in day:
        texts, zoned = texts.str.replace(_OFFSET, r"\1", regex=True), np.zeros_like(zoned)
    elif zoned.any():
        texts = texts.str.replace(" ?(UTC|GMT)$", "Z", regex=True)
    if day in _SHAPES and day != ISO:
        texts = texts.str.replace(",", "")
    dates = np.full(len(texts), NO_DATE)
    for layout in _with_clocks(day):
        for aware in (False, True):
            if (rows := np.isnat(dates) & (zoned == aware)).any():
                moments = pd.to_datetime(texts[rows], format=layout, errors="coerce", utc=True)
                dates[rows] = local_times(moments, zone if aware else None)
    return dates


def _with_clocks(day: str) -> list[str]:
    if day == ISO:
        return [ISO, *(f"%Y{mark}%m{mark}%d{clock}" for mark in "-/" for clock in _CLOCKS)]
    return [day] if re.search("%[HIMSfpzXc]", day) else [day + clock for clock in _CLOCKS]
