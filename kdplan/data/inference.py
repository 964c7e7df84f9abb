"""Which kind a column is: by its dtype if that says, or else by what its text looks like."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kdplan.data import dates, numbers
from kdplan.data.categories import as_categorical, unified
from kdplan.data.cells import (
    MARKER,
    Distinct,
    as_text,
    count,
    distinct,
    is_blank,
    matches,
    quote,
    sample,
    tidy,
)
from kdplan.data.columns import (
    STRAY_SHARE,
    Column,
    Converted,
    convert,
    convert_plainly,
    plain_dtype,
)
from kdplan.data.habits import Habits
from kdplan.errors import DataError

FEW_VALUES = 12
_MOST_STRAYS = 100
_NUMBER = "|".join(numbers.PATTERNS.values())
_WITH_DIGIT = "(?s).*[0-9\uff10-\uff19].*"
_CODE = r"[A-Za-z]+-?\d[\w.-]*|\d+-?[A-Z]\w*"  # C537893 and 15056B show that 22728 is a code too.
# Scripts without spaces have about two characters a word.
_WORD = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+"
)


def infer(cells: pd.Series, habits: Habits, kind: str | None = None) -> tuple[Converted, list[str]]:
    """Read a column as the given kind or the one that fits, with notes on what was converted."""
    cells, name = plain_dtype(cells), str(cells.name)
    if cells.dtype.kind == "M" and kind in (None, "dates"):
        zone = cells.dt.tz and dates.zone_name(cells.dt.tz)
        return convert(cells, Column(name, "dates", time_zone=zone), habits), []
    if cells.dtype.kind in "iuf" and kind in (None, "numbers"):
        return convert(cells, Column(name, "numbers"), habits), []
    if kind is None and (cells.dtype == "category" or cells.dtype.kind == "b"):
        kind = "categories"
    if kind in ("categories", "text"):
        return _as_labels(cells, kind, habits)
    if plain := _as_plain(cells, kind, habits):
        return plain, []

    texts, notes = _sample(cells), []
    if column := _propose(cells, texts, kind, habits):
        converted = convert(cells, column, habits)
        if kind or _is_convincing(converted):
            return _accept(converted, habits)
        if column.kind == "numbers":
            notes.append(_mixed_note(name))
    elif 0.2 <= _share(texts, _NUMBER) < 1 and not numbers.has_zero_padding(texts):
        notes.append(_mixed_note(name))
    converted, remarks = _as_labels(cells, None, habits)
    return converted, notes + remarks if converted.column.kind == "categories" else []


def _as_plain(cells: pd.Series, kind: str | None, habits: Habits) -> Converted | None:
    """Settle numbers or dates as programs write them, without a closer look."""
    if not isinstance(cells.dtype, pd.StringDtype):
        return None
    name, texts = str(cells.name), as_text(cells)
    for tried in [kind] if kind else ["numbers", "dates"]:
        plain = convert_plainly(texts, Column(name, tried), habits)
        if plain and not pd.isna(plain.values).all():
            if kind or tried == "dates":
                return plain
            some = plain.values[:: len(cells) // 500 + 1]
            is_code = (some > np.floor(some)).mean() < 0.6 and numbers.has_zero_padding(texts)
            return None if is_code or _has_stated_dates(cells, habits) else plain
    return None


def _has_stated_dates(cells: pd.Series, habits: Habits) -> bool:
    """Whether the column is written in the date format that the user gave."""
    if not (layout := habits.options.date_format) or not len(texts := _sample(cells)):
        return False
    return bool(pd.notna(dates.parse_dates(texts, layout)).mean() >= 0.9)


def _sample(cells: pd.Series) -> pa.Array:
    texts = sample(cells)
    if len(texts) < 20 < len(cells):  # A sample can miss the values of a mostly empty column.
        texts = tidy(distinct(cells).labels)
        texts = texts.filter(~matches(texts, MARKER))
    return texts


def _share(texts: pa.Array, pattern: str) -> float:
    return float(matches(texts, pattern).mean()) if len(texts) else 0.0


def _mixed_note(name: str) -> str:
    return f"Column {name!r} mixes numbers and text, and was read as categories."


def _propose(cells: pd.Series, texts: pa.Array, kind: str | None, habits: Habits) -> Column | None:
    """Return a column of numbers or dates, if most of the sampled texts look like one."""
    name = str(cells.name)
    if kind is None and not matches(texts, _WITH_DIGIT).any():
        return None
    if kind == "dates" or (kind is None and _has_stated_dates(cells, habits)):
        return _date_column(cells)
    unit = None if _share(texts, _NUMBER) > 0.5 else numbers.find_unit(texts)
    if kind == "numbers":
        return Column(name, "numbers", unit=unit)
    if _share(numbers.bare(texts, unit), _NUMBER) >= 0.5:
        is_code = _share(texts, r".*[.,].*") < 0.5 and numbers.has_zero_padding(as_text(cells))
        return None if is_code else Column(name, "numbers", unit=unit)
    return _date_column(cells) if _share(texts, dates.ANY_DATE) >= 0.75 else None


def _date_column(cells: pd.Series) -> Column:
    zone = "UTC" if dates.with_offsets(as_text(cells)).any() else None
    return Column(str(cells.name), "dates", time_zone=zone)


def _is_convincing(converted: Converted) -> bool:
    """Whether the cells that could not be read are slips, and not categories such as 3+."""
    if not converted.unread:
        return True
    values = converted.values[pd.notna(converted.values)]
    share = converted.unread.total() / (converted.unread.total() + len(values))
    if converted.column.kind == "dates":
        return share <= STRAY_SHARE or (len(converted.unread) == 1 and share <= 0.25)
    if matches(pa.array(list(converted.unread)), _CODE).sum() > 3:
        return False
    measured = len(pd.unique(values)) > FEW_VALUES or bool((values % 1).any())
    return measured and share <= (0.5 if len(converted.unread) <= 3 else STRAY_SHARE)


def _accept(converted: Converted, habits: Habits) -> tuple[Converted, list[str]]:
    column, unread, notes = converted.column, converted.unread, []
    if unread and pd.isna(converted.values).all():
        advice = ' Pass a date_format, such as "%d/%m/%Y".' * (column.kind == "dates")
        raise DataError(
            f"Column {column.name!r} of {habits.table.name} cannot be read as {column.kind}: "
            f"it holds {quote(unread)}.{advice or ' Choose another kind for it.'}"
        )
    if column.unit:
        notes.append(f"Column {column.name!r} was read as numbers, in units of {column.unit!r}.")
    if column.date_format not in (None, dates.ISO):
        notes.append(f"Column {column.name!r} was read as dates, written {column.date_format}.")
    if unread:
        notes.append(
            f"Column {column.name!r} mixes {column.kind} and text, and was read as {column.kind}, "
            f"with gaps for {count(unread.total(), 'cell')}: {quote(unread)}."
        )
    strays = tuple(text for text, _ in unread.most_common(_MOST_STRAYS))
    return replace(converted, column=replace(column, strays=strays)), notes


def _as_labels(cells: pd.Series, kind: str | None, habits: Habits) -> tuple[Converted, list[str]]:
    name = str(cells.name)
    if kind == "text":
        return convert(cells, Column(name, "text"), habits), []
    found = distinct(cells)
    if isinstance(cells.dtype, pd.CategoricalDtype):  # These were declared, padding and all.
        declared = pc.if_else(is_blank(tidy(found.labels)), "", found.labels)
        return _as_categories(name, found.relabelled(declared)), []
    found = found.tidied()
    if kind is None and _is_prose(found.labels, int((found.codes >= 0).sum())):
        return Converted(Column(name, "text"), found.texts()), []
    if matches(found.labels[:100], f"{MARKER}|true|false").all():
        truths = matches(found.labels, "(?i)true|false")
        found = found.relabelled(pc.if_else(truths, pc.utf8_capitalize(found.labels), found.labels))
    found, notes = (found, []) if kind else unified(found, name)
    return _as_categories(name, found), notes


def _as_categories(name: str, found: Distinct) -> Converted:
    values = as_categorical(found)
    known = tuple(pa.array(values.categories.array).to_pylist())
    return Converted(Column(name, "categories", categories=known), values)


def _is_prose(labels: pa.Array, rows: int) -> bool:
    """Whether texts are made of words, and repeat too seldom to be categories."""
    if len(labels) < 3 or len(labels) <= min(100, rows / 2):
        return False
    some = labels.take(np.arange(0, len(labels), len(labels) // 500 + 1))
    words = pc.mean(pc.count_substring_regex(some, _WORD)).as_py()
    if words >= 4:
        return True
    return words >= 1.5 and len(labels) >= 20 and len(labels) > (0.5 if words >= 3 else 0.9) * rows
