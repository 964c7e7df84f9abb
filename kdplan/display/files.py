"""Writing a picture where the user asks for it."""

from pathlib import Path

from kdplan.errors import StorageError


def write_picture(path: Path, content: bytes) -> None:
    """Write a finished picture, so that a failure to draw never empties an older file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. Choose another place."
        ) from error
