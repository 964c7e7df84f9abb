"""Tables as CSV that a spreadsheet opens without running any cell."""

import re

import pandas as pd

_FORMULA = re.compile(r"\t|\s*[-+=@\uff0d\uff0b\uff1d\uff20]")
_HARMLESS = re.compile(r"[-+]+|[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")  # Bare signs, and numbers.


def to_csv(frame: pd.DataFrame) -> str:
    """Write a table. Text that would start a formula gets a leading apostrophe.

    >>> to_csv(pd.DataFrame({"=a": ["=1+1", "-3"], "b": [-1.5, 2]})).splitlines()
    ["'=a,b", "'=1+1,-1.5", '-3,2.0']
    """
    columns = [
        column if column.dtype.kind in "iufbM" else column.astype(object).map(_inert, "ignore")
        for _, column in frame.items()
    ]
    safe = pd.concat(columns, axis=1) if columns else frame
    return safe.to_csv(index=False, header=[_inert(name) for name in frame], lineterminator="\n")


def _inert(value: object) -> str:
    text = " & ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    text = re.sub(r"\r\n?", "\n", text)  # Before Python 3.13, csv leaves a lone \r unquoted.
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
