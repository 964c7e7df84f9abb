"""How a table spells numbers and dates, which settles a column that is ambiguous by itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import pyarrow as pa

from kdplan.data import dates, numbers
from kdplan.data.cells import matches, sample, spaced
from kdplan.data.options import Options
from kdplan.data.table import Table
from kdplan.errors import DataError


@dataclass(frozen=True)
class Habits:
    """Evidence from the whole table, gathered from samples and only when it is needed."""

    table: Table
    options: Options
    # For new data: the decimal mark that each column of numbers had in the training data.
    earlier: Mapping[str, str | None] = field(default_factory=dict)

    def _text_columns(self) -> Iterator[pd.Series]:
        columns = (cells for _, cells in self.table.cells.items())
        return (cells for cells in columns if pd.api.types.is_string_dtype(cells.dtype))

    @cached_property
    def _proofs(self) -> dict[str, str]:
        """The decimal marks that columns prove, without most that only repeat another."""
        proofs: dict[str, str] = {}
        proven: set[str] = set()
        for cells in self._text_columns():
            name, written = str(cells.name), "".join(spaced(cells).drop_null().to_pylist())
            signs = [s for s in ".," if s not in proven or self.earlier.get(name) not in (None, s)]
            if any(sign in written for sign in signs):
                texts = sample(cells)
                texts = numbers.bare(texts, numbers.find_unit(texts))
                mark = numbers.proven_decimal(texts)
                if mark and matches(texts, numbers.PATTERNS[mark]).mean() >= 0.9:
                    proofs[name] = mark
                    proven.add(mark)
        return proofs

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that some column proves and none contradicts."""
        marks = set(self._proofs.values())
        return self.options.decimal or (marks.pop() if len(marks) == 1 else None)

    @cached_property
    def _is_respelled(self) -> bool:
        """Whether some column proves another mark than it had in the training data."""
        return any(self.earlier.get(name) not in (None, m) for name, m in self._proofs.items())

    def assumed_decimal(self, name: str, written: str) -> str | None:
        """Return the decimal mark for 1.234 or 1,234 (by the mark `written`), or None in doubt."""
        if self.options.decimal:
            return self.options.decimal
        if self.earlier.get(name) and not self._is_respelled:
            return self.earlier[name]
        # Semicolons are what spreadsheets write where the comma is the decimal mark.
        if written == "," or self.table.separator == ";":
            return self.decimal
        return None if self.decimal == "," else "."

    def decimal_for(self, name: str, labels: pa.Array) -> str | None:
        """Return the decimal mark of a column of numbers, or None if nothing depends on it."""
        if mark := self.options.decimal or numbers.proven_decimal(labels):
            return mark
        doubtful = labels.filter(matches(labels, r"[+-]?[1-9]\d{0,2}[.,]\d{3}"))
        if not len(doubtful):
            return self.decimal
        example = doubtful[0].as_py()
        if mark := self.assumed_decimal(name, example[-4]):
            return mark
        raise DataError(
            f"{example!r} in column {name!r} of {self.table.name} could be "
            f"{example.replace(example[-4], '')} or {float(example.replace(',', '.')):g}. "
            'Name the decimal mark: pass decimal="." or decimal=",".'
        )

    def date_format_for(self, name: str, labels: pa.Array, earlier: str | None = None) -> str:
        """Return the format of a column of dates."""
        # The user's format may be meant for another column. The training data's must hold here.
        for layout, least in ((self.options.date_format, 0.9), (earlier, 0.0)):
            if layout and layout != dates.ISO:
                read = pd.notna(dates.parse_dates(labels[:500], layout))
                if read.sum() > least * len(read):
                    return layout
        layouts = dates.fitting_formats(labels)
        if len(layouts) == 1:
            return layouts[0]
        first, second = (dates.parse_dates(labels, layout) for layout in layouts[:2])
        if (clashes := pd.isna(first) != pd.isna(second)).any():
            examples = [
                labels.filter(clashes & ~pd.isna(read))[0].as_py() for read in (first, second)
            ]
            raise DataError(
                f"Column {name!r} of {self.table.name} writes dates in two orders, as in "
                f"{examples[0]!r} and {examples[1]!r}. Write them all one way."
            )
        agreed = [layout for layout in layouts if layout[1] in self._proven_date_orders]
        differing = labels.filter((first != second) & ~pd.isna(first))
        if len(agreed) == 1 or pd.isna(first).all():
            return (agreed or layouts)[0]
        # Even 01/01/2024 needs an answer: new data will be read by the same format.
        example = (differing if len(differing) else labels)[0].as_py()
        choices = " or ".join(f'date_format="{layout}"' for layout in layouts)
        raise DataError(
            f"The dates in column {name!r} of {self.table.name}, such as {example!r}, "
            f"do not show which number is the day and which the month. Pass {choices}."
        )

    @cached_property
    def _proven_date_orders(self) -> set[str]:
        """The first field ("d", "m" or "y") of each unambiguous column of numeric dates."""
        samples = map(sample, self._text_columns())
        numeric = (t for t in samples if matches(t, r"\d\d?[-/]\d\d?[-/]\d.*").any())
        return {found[0][1] for t in numeric if len(found := dates.fitting_formats(t)) == 1}
