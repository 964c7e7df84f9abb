"""What a user may say about a file where the file itself does not."""

import re
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from kdplan.errors import DataError


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `read` that concern layout and spelling. None means: find out."""

    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    skip_rows: int | None = None

    def __post_init__(self) -> None:
        if self.separator == r"\t":  # As a shell passes it.
            object.__setattr__(self, "separator", "\t")
        for name in ("separator", "decimal", "date_format", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise DataError(f"{name} must be text, not {value!r}.")
        separator = self.separator
        if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
            raise DataError(f'separator must be one character, such as ";", not {separator!r}.')
        if self.decimal not in (None, ".", ","):
            raise DataError(f'decimal must be "." or ",", not {self.decimal!r}.')
        if not isinstance(self.header, bool | None):
            raise DataError("header must be True or False. To pass over lines, use skip_rows.")
        if not isinstance(self.skip_rows, int | None) or (self.skip_rows or 0) < 0:
            raise DataError(f"skip_rows must be a count of lines, not {self.skip_rows!r}.")
        try:
            "text".encode(self.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            raise DataError(f'{self.encoding!r} is no known encoding, as "cp1252" is.') from error
        try:
            if self.date_format:
                pd.to_datetime(["0"], format=self.date_format, errors="coerce")
        except (ValueError, re.error) as error:
            raise DataError(f'date_format must be like "%d/%m/%Y": {error}.') from error

    def stated(self) -> dict[str, Any]:
        """Return the options that were given, as keywords of `read`."""
        return {key: value for key, value in asdict(self).items() if value is not None}
