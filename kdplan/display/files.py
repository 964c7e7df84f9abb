"""Writing a picture where the user asks for it."""

import os
from pathlib import Path

from kdplan.errors import StorageError


def picture_path(path: object, *suffixes: str) -> Path:
    """Return the place for a picture, whose suffix must be one of these."""
    place = Path(os.path.expanduser(path)) if isinstance(path, str | os.PathLike) else Path()
    if place.suffix.lower() not in suffixes:
        choices = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise StorageError(f"Cannot draw to {path}: give a path that ends in {choices}.")
    return place


def write_picture(path: Path, content: bytes) -> None:
    """Write a finished picture, so that a failure to draw never empties an older file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error
