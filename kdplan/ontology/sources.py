"""Where ontology files are, and the digest that tells whether they have changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from kdplan.errors import OntologyError

MAX_FILE_BYTES = 100_000_000

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package; a checkout has it beside the package.
BUNDLE = next(p / "ontologies" for p in (_PACKAGE, _PACKAGE.parent) if (p / "ontologies").is_dir())


class Text(NamedTuple):
    """Turtle that is held in memory."""

    name: str
    content: str


Document: TypeAlias = Path | Text


class Installed(NamedTuple):
    """The ontology files of the plug-ins in use, and why each other plug-in is not."""

    files: tuple[Path, ...] = ()
    faults: tuple[tuple[str, str], ...] = ()  # A plug-in's name, and a message.


def bundled_files() -> list[Path]:
    return sorted(BUNDLE.glob("*.ttl"))


def read_bytes(path: Document) -> bytes:
    if isinstance(path, Text):
        return path.content.encode()
    try:
        with path.open("rb") as file:
            # The size on disk refuses a huge file unread. A pipe has none, so its read is bounded.
            size, most = path.stat().st_size, -1 if path.is_file() else MAX_FILE_BYTES + 1
            content = b"" if size > MAX_FILE_BYTES else file.read(most)
    except (OSError, ValueError) as error:  # The second is for a name that no file can have.
        cause = getattr(error, "strerror", error)
        raise OntologyError(
            f"Cannot open {path}: {cause}. Give the path of a local file."
        ) from error
    if max(size, len(content)) > MAX_FILE_BYTES:
        raise OntologyError(
            f"{path.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB. "
            "Extract the part that describes your algorithms and their types."
        )
    return content


def digest(paths: Iterable[Document]) -> str:
    """Hash the content of some files, whichever line endings a checkout gave them."""
    total = hashlib.sha256()
    for path in paths:
        total.update(hashlib.sha256(read_bytes(path).replace(b"\r\n", b"\n")).digest())
    return total.hexdigest()
