"""How values, ranges and rules are written for the reader."""

from typing import Any

import numpy as np

ARROW = " -> "


def value_text(value: Any) -> str:
    """Write a value in full, and a whole number without a fraction.

    >>> value_text(30.0), value_text(0.125), value_text("007")
    ('30', '0.125', '007')
    """
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")
    return str(value)


def range_text(column: str, low: float | None, high: float | None) -> str:
    """Write a range that includes its lower end. One end may be open.

    >>> range_text("age", 30.0, 45.0), range_text("age", 45.0, None)
    ('30 <= age < 45', 'age >= 45')
    """
    if high is None:
        return f"{column} >= {value_text(low)}"
    start = "" if low is None else f"{value_text(low)} <= "
    return f"{start}{column} < {value_text(high)}"


def category_text(column: str, label: str) -> str:
    """Say that a column has a category. A discretiser's labels say so already.

    >>> category_text("plan", "basic"), category_text("age", "30 <= age < 45")
    ('plan = basic', '30 <= age < 45')
    """
    starts = tuple(f"{column} {test} " for test in ("<", ">=", "="))
    return (
        label if label.startswith(starts) or f" <= {column} < " in label else f"{column} = {label}"
    )


def names_text(names: list[str], most: int = 8) -> str:
    """List column names for a note."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
