"""The format of the OR-Library: "jobs machines", then each job as (machine, duration) pairs."""

import re
from collections.abc import Iterator
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np

from kdplan import DataError
from kdplan_jobshop.instances import Instance, Instances, check_size

MAX_BYTES = 50_000_000
_FORMAT = "Write a line 'jobs machines', then a line of 'machine duration' pairs for each job."
_NUMBER = re.compile(r"[-+]?\d{1,18}(\.0*)?")

Line = tuple[int, list[str]]  # Its number, and its words.


def read_instances(source: str | PathLike[str], encoding: str = "utf-8") -> Instances:
    """Read a file of one or more instances, or a folder of such files in order of name."""
    if not isinstance(source, str | PathLike):
        raise DataError(f"Give Instances, or the path of some, not a {type(source).__name__}.")
    path = Path(source).expanduser()
    items, notes = list[Instance](), list[str]()
    for file in sorted(path.glob("[!.]*")) if path.is_dir() else [path]:
        lines = [] if file.is_dir() else _lines(file, encoding)
        if any(all(map(_NUMBER.fullmatch, words)) for _, words in lines):
            items += _instances(iter(lines), file.name)
        else:
            notes.append(f"{file.name} has no line of numbers, so it was not read as an instance.")
    if not items:
        raise DataError(f"{path.name} holds no instance. {_FORMAT}")
    return Instances(items, path.name, tuple(notes))


def _lines(file: Path, encoding: str) -> list[Line]:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise DataError(f"{file.name} is over {MAX_BYTES // 10**6} MB. Split it.")
        text = file.read_text(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise DataError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    except (UnicodeError, LookupError) as error:
        raise DataError(f"{file.name} is not {encoding} text. Name its encoding=.") from error
    split = (re.findall(r'[^\s,;"]+', line.partition("#")[0]) for line in text.splitlines())
    return [(number, words) for number, words in enumerate(split, 1) if words]


def _instances(lines: Iterator[Line], name: str) -> Iterator[Instance]:
    for number, words in lines:
        if not _NUMBER.fullmatch(words[0]):
            continue  # A title between instances.
        jobs, width = _numbers((number, words), 2, name)
        where = f"{name}, the instance at line {number}"
        check_size(jobs, width, where)
        rows = np.array([_numbers(line, 2 * width, name) for line in islice(lines, jobs)])
        if len(rows) < jobs:
            raise DataError(f"{where} ends after {len(rows)} of its {jobs} jobs. Copy it again.")
        machines = rows[:, ::2]
        counts_from_one = machines.min() == 1 and machines.max() == width
        yield Instance(machines - counts_from_one, rows[:, 1::2], where)


def _numbers(line: Line, count: int, name: str) -> list[int]:
    number, words = line
    for word in words:
        if not _NUMBER.fullmatch(word):
            raise DataError(f"{name}, line {number}: {word[:20]!r} is no whole number. {_FORMAT}")
    if len(words) != count:
        raise DataError(f"{name}, line {number} has {len(words)} numbers, not {count}. {_FORMAT}")
    return [int(word.partition(".")[0]) for word in words]
