"""The bytes and text of local files, within stated limits."""

import gzip
import os
import re
import zlib
from os import PathLike, fspath
from pathlib import Path

from kdplan.errors import DataError

MAX_BYTES = 2**32
MAX_CELLS = 10**9
MAX_LOOSE_CELLS = 10**8  # Where each cell is a Python object, and a file need not list the gaps.
MAX_COLUMNS = 10**6
# A compressed file may always unpack to the first size, and beyond it by the given factor.
ALWAYS_UNPACKED = 2**28
MAX_EXPANSION = 100


def local_path(source: str | PathLike[str]) -> Path:
    """Return the path of a file on this machine. Nothing is ever fetched."""
    if not isinstance(source, str | PathLike):
        raise DataError(
            f"Expected the path of a file, not a value of type {type(source).__name__}."
        )
    if re.match(r"[A-Za-z][\w+.-]+://", fspath(source)):
        shown = re.sub(r"(?s)(?<=://).*@|\?.*", "", fspath(source))  # They may hold a password.
        raise DataError(f"{shown} is a URL, and kdplan fetches nothing. Download the file first.")
    if "\0" in fspath(source):
        raise DataError("A path cannot hold the character NUL. Check the path.")
    return Path(os.path.expanduser(source))


def suffix(path: Path) -> str:
    """Return the extension that names the format: ".csv" for DATA.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """Return the content of a file, unpacked if its name ends in .gz."""
    try:
        size = path.stat().st_size
        if not size and path.is_file():
            raise empty(path.name)
        check_unpacked_size(size, size, path)
        packed = path.suffix.lower() == ".gz"
        if size and not packed:
            return path.read_bytes()
        parts, unpacked = [], 0
        with gzip.open(path) if packed else path.open("rb") as stream:  # A pipe has no size.
            while part := stream.read(2**24):
                parts.append(part)
                unpacked += len(part)
                check_unpacked_size(unpacked, size or unpacked, path)
        return b"".join(parts)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise damaged(path, "gzip", error) from error
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_text(path: Path, encoding: str | None) -> str:
    """Return the text of a file, which must not be empty."""
    return _decoded(read_bytes(path), path, encoding)


def read_utf8(path: Path, encoding: str | None) -> bytes:
    """Return the text of a file in UTF-8, as Arrow takes it."""
    content = read_bytes(path)
    if encoding is None and content.isascii():  # Two copies of a long file are spared.
        return content
    return _decoded(content, path, encoding).encode()


def _decoded(content: bytes, path: Path, encoding: str | None) -> str:
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise DataError(
            f"{path.name} is not {encoding or 'UTF-8'} text (see byte {error.start:,}). Name its "
            'encoding, as in encoding="cp1252" or encoding="utf-16". If it is not text, save it '
            "as CSV, ARFF, JSON Lines, Parquet or Excel, with the usual extension."
        ) from error
    if not text or text.isspace():
        raise empty(path.name)
    return text


def check_unpacked_size(unpacked: int, packed: int, path: Path) -> None:
    """Refuse a file that is too large, or that unpacks to far more than tables do."""
    if unpacked > MAX_BYTES:
        raise DataError(
            f"{path.name} holds over {MAX_BYTES // 2**30} GiB, the limit for a file. "
            "Read the part that you need yourself, and pass the DataFrame."
        )
    if unpacked > max(ALWAYS_UNPACKED, MAX_EXPANSION * packed):
        raise DataError(
            f"{path.name} unpacks to over {MAX_EXPANSION} times its size, the limit for a "
            "compressed file. If you trust it, unpack it or read it yourself, and pass that."
        )


def check_cells(rows: int, columns: int, name: str, most: int = MAX_CELLS) -> None:
    """Refuse a table that a small file describes but that memory could not hold."""
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{name} has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Save the columns that you need, or pass an array or a sparse matrix."
        )
    if rows * columns > most:
        raise DataError(
            f"{name} spans {rows:,} rows and {columns:,} columns, over the limit of {most:,} "
            "cells. Save the part that you need, or pass a sparse matrix."
        )


def empty(name: str) -> DataError:
    """Return the error for a source with nothing in it."""
    return DataError(f"{name} is empty. Check that it was saved or exported in full.")


def damaged(path: Path, kind: str, cause: BaseException) -> DataError:
    """Return the error for a file that its format's reader rejects."""
    return DataError(
        f"{path.name} is truncated, damaged or not {kind} ({str(cause).rstrip('.')}). "
        "Save or copy it again."
    )
