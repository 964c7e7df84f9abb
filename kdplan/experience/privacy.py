"""Keep cells out of a database that others may read.

A repeated call needs the predictions and messages of finished runs, but a tree predicts the very
values that it was trained on, and an error may quote a cell. So they are encrypted with a key
that only a holder of the same data can compute, and the readable error is a censored copy.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kdplan.errors import StorageError
from kdplan.experience.records import Run

_NONCE = 12
_QUOTED_OR_NUMBER = re.compile(
    r"""(?<!\w)b?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\[[^\]]*\]|(?<!\w)\d(?:[\w.,:+-]*\w)?"""
)


def seal(run: Run) -> bytes | None:
    """Return the private parts of a run, or None if it has none or no secret to hide them by."""
    if not run.setup.data.secret or not (run.predictions or run.notes or run.error or run.files):
        return None
    present = [part is not None for part in run.predictions]
    plain = BytesIO()
    plain.write(
        json.dumps([run.error, run.notes, present, *sorted(run.files.items())]).encode() + b"\n"
    )
    for part in run.predictions:
        if part is not None:
            np.save(plain, part, allow_pickle=False)
    nonce = os.urandom(_NONCE)
    return nonce + _cipher(run.setup.data.secret).encrypt(nonce, plain.getvalue(), None)


def unseal(sealed: bytes, secret: bytes) -> dict[str, Any]:
    """Return the fields of a run that `seal` hid."""
    try:
        plain = BytesIO(_cipher(secret).decrypt(sealed[:_NONCE], sealed[_NONCE:], None))
    except (InvalidTag, ValueError):
        raise StorageError(
            "The stored predictions of a run have been altered or damaged. "
            "Restore the database from a backup, or use a new one."
        ) from None
    error, notes, present, *files = json.loads(plain.readline())
    arrays = tuple(np.load(plain, allow_pickle=False) if there else None for there in present)
    return {"error": error, "notes": tuple(notes), "predictions": arrays, "files": dict(files)}


def _cipher(secret: bytes) -> AESGCM:
    return AESGCM(hashlib.sha256(b"kdplan sealed run" + secret).digest())


def censored(message: str, inputs: Sequence[Any]) -> str:
    """Blank out whatever in a message may be a cell: quotations, lists, numbers, the data's texts.

    >>> censored("SVC failed: can't convert 'Ann Lee' in row 12 to float64.", [])
    "SVC failed: can't convert … in row … to float64."
    """
    quoted = {text for text in _texts(inputs) if text and text in message}
    for text in sorted(quoted, key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", "…", message)
    return _QUOTED_OR_NUMBER.sub("…", message)


def _texts(value: Any) -> Iterator[str]:
    """Yield the texts in a value and in its parts."""
    if isinstance(value, pd.Series):
        yield from map(str, value.dropna().unique()) if value.dtype.kind == "O" else ()
    elif isinstance(value, str):
        yield value
    else:
        for part in _parts(value):
            yield from _texts(part)


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, pd.DataFrame | Mapping):
        return (part for _, part in value.items())
    if is_dataclass(value) and not isinstance(value, type):
        names = {field.name for field in fields(value)} - {"schema", "name", "notes"}
        return (getattr(value, name) for name in names)
    return value if isinstance(value, list | tuple | set | frozenset) else ()
