"""PDDL on disk. A file is kdplan's to replace only while it ends with its own checksum."""

from os import PathLike
from os.path import expanduser
from pathlib import Path
from zlib import crc32

from kdplan.errors import StorageError

_MARK = "; Written by kdplan, checksum "


def signed(text: str) -> str:
    """Return PDDL with one last line by which `write_pddl` knows it again."""
    text = text.rpartition(_MARK)[0] or text
    return f"{text}{_MARK}{crc32(text.encode()):08x}\n"


def write_pddl(folder: str | PathLike[str], domain: str, problem: str) -> tuple[Path, Path]:
    """Write both files, or neither if one would replace somebody's work."""
    if not isinstance(folder, str | PathLike) or "\0" in str(folder) or "://" in str(folder):
        raise StorageError(f"Cannot write PDDL to {folder!r}. Give the path of a local folder.")
    folder = Path(expanduser(folder))
    paths = folder / "domain.pddl", folder / "problem.pddl"
    try:
        for path in filter(Path.exists, paths):
            old = path.read_text(encoding="ascii", errors="replace")
            if old and old != signed(old):
                raise StorageError(
                    f"kdplan did not write {path}, or it was edited since, so it is left as it "
                    "was. Move it away, or name another folder."
                )
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in zip(paths, (domain, problem), strict=True):
            path.write_text(text, encoding="ascii", newline="\n")
    except OSError as error:
        raise StorageError(
            f"Cannot write PDDL to {folder}: {error.strerror}. Name another folder."
        ) from error
    return paths
