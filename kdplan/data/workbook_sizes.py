"""The size of a workbook, found before it is parsed.

The parser allocates each sheet's whole rectangle, and ends the process if it cannot. One stray
cell in a far corner is enough, and the size that a sheet declares may be missing or wrong.
"""

import re
import zipfile
import zlib
from io import BytesIO
from pathlib import Path

from kdplan.data import files
from kdplan.errors import DataError

# What zipfile raises for a damaged or locked archive.
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
# The address of a cell that is not empty: one that only has a style closes its own tag.
_ADDRESS = rb""" r=["']%s["'][^<>]{0,200}+(?<!/)>"""
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(|-row|-cell)(?=[\s/>])([^<>]*)")
_ODS_REPEATS = re.compile(rb"""-repeated=["'](\d{1,12})""")


def check_size(content: bytes, path: Path) -> None:
    """Refuse a zipped workbook whose content memory could not hold."""
    if not content.startswith(b"PK"):
        return
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            parts = archive.infolist()
            files.check_unpacked_size(sum(part.file_size for part in parts), len(content), path)
            for part in parts:
                if part.filename == "content.xml":
                    extent = _ods_extent(archive.read(part))
                elif "sheets/" in part.filename.lower():
                    extent = _xlsx_extent(archive.read(part))
                else:
                    continue
                files.check_cells(*extent, path.name, files.MAX_LOOSE_CELLS)
    except DataError:
        raise
    except _ZIP_FAULTS as error:
        raise files.damaged(path, "a workbook", error) from error


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    """Return the rows and columns that a sheet spans, if its cells are far enough to matter."""
    letters = set(re.findall(_ADDRESS % rb"([A-Za-z]{2,12})\d{1,12}", xml))
    columns = max(map(_column_number, letters), default=26)
    digits = len(str(files.MAX_LOOSE_CELLS // columns))
    numbers = re.findall(_ADDRESS % (rb"[A-Za-z]{1,12}(\d{%d,12})" % digits), xml)
    return max(map(int, numbers), default=1), columns


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(reversed(letters.upper())))


def _ods_extent(xml: bytes) -> tuple[int, int]:
    """Return the rows and columns that the sheets span, one below another: all are parsed."""
    row = column = rows = columns = 0
    for tag in _ODS_TAG.finditer(xml):
        repeats = _ODS_REPEATS.search(tag[2])
        times = int(repeats[1]) if repeats else 1
        if tag[1] == b"-cell":
            column += times
            if b"value" in tag[2] or b"formula" in tag[2]:
                rows, columns = row, max(columns, column)
        else:
            row, column = row + times if tag[1] else rows, 0
    return rows, columns
