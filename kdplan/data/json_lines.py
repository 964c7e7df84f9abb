"""JSON: an object a line, or one array of objects."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from kdplan.data import files
from kdplan.data.cells import quote
from kdplan.data.options import Options
from kdplan.data.table import Table, check_names
from kdplan.errors import DataError

MAX_DEPTH = 100
MAX_PREFIX = 1000  # Characters of the keys above a value. Each column's name repeats them.


def read_json_lines(path: Path, options: Options) -> Table:
    """Read the objects in a file as rows. Nested keys are joined by dots."""
    rows = list(_values(files.read_text(path, options.encoding), path.name))
    if not all(isinstance(row, dict) for row in rows):
        raise DataError(f'Each row of {path.name} must be an object, such as {{"age": 31}}.')
    if {dict, list} & set(map(type, chain.from_iterable(map(dict.values, rows)))):
        rows = [_flat(row, path.name) for row in rows]
    names = pd.Index(list(dict.fromkeys(chain.from_iterable(rows))), dtype=object)
    files.check_cells(len(rows), len(names), path.name, files.MAX_LOOSE_CELLS)
    return Table(cells=pd.DataFrame(rows, columns=names, dtype=object), name=path.name)


def _values(text: str, name: str) -> Iterator[Any]:
    is_array = text.lstrip().startswith("[")
    lines = [text] if is_array else text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for above, line in enumerate(lines):
        try:
            yield from json.loads(line) if is_array else [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise DataError(
                f"Line {above + error.lineno:,} of {name} is not complete JSON. "
                "The file may be truncated; it must hold one object a line."
            ) from error
        except ValueError as error:
            raise DataError(
                f"{name} holds a number of thousands of digits. Put it in quotation marks."
            ) from error
        except RecursionError as error:
            raise _too_deep(name) from error


def _flat(row: dict[str, Any], name: str) -> dict[str, Any]:
    leaves = list(_leaves(row, "", 1, name))
    if len(flat := dict(leaves)) < len(leaves):
        check_names([key for key, _ in leaves], name)
    return flat


def _leaves(part: dict[str, Any], prefix: str, depth: int, name: str) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise _too_deep(name)
    if len(prefix) > MAX_PREFIX:
        raise DataError(
            f"The nested keys {quote([prefix])} of {name} have over {MAX_PREFIX:,} characters, "
            "the limit for the name of a column. Shorten them."
        )
    for key, value in part.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.", depth + 1, name)
        elif isinstance(value, list) and depth + _depth(value) > MAX_DEPTH:
            raise _too_deep(name)
        else:
            yield prefix + key, value


def _depth(value: list[Any]) -> int:
    depth, level = 0, list[Any]([value])
    while level:
        inner = chain.from_iterable(p.values() if isinstance(p, dict) else p for p in level)
        depth, level = depth + 1, [part for part in inner if isinstance(part, dict | list)]
    return depth


def _too_deep(name: str) -> DataError:
    return DataError(
        f"{name} nests values over {MAX_DEPTH} deep, the limit for JSON. Flatten the rows."
    )
