"""A result's folder: a manifest, and the files whose checksums it lists.

Each save's model has a name of its own, so one rename, of the manifest, turns the earlier save into
the new one. A file is kdplan's to replace only while it matches the manifest's checksum.
"""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kdplan.errors import StorageError

MANIFEST = "kdplan.json"
FORMAT = "kdplan result"
VERSION = 1


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return a folder's manifest, if this version of kdplan can read it."""
    path = folder / MANIFEST
    remedy = "Restore it from a copy, or move it away and save the result again."
    try:
        manifest = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise StorageError(
            f"{folder} holds no saved result: {cause}. Name the folder that save() or --out wrote."
        ) from None
    except (OSError, ValueError, RecursionError) as error:
        raise StorageError(f"{path} is damaged or unreadable: {error}. {remedy}") from error
    match manifest:
        case {"format": "kdplan result", "version": int(version)} if version > VERSION:
            raise StorageError(
                f"{folder} was saved by a newer kdplan, in format {version}; this one knows format "
                f"{VERSION}. Upgrade kdplan, or use another folder."
            )
        case {"format": "kdplan result", "version": 1, "model": str(model), "files": dict(files)}:
            if model in files and all(_is_plain(name) for name in files):
                return manifest
    raise StorageError(f"{path} is damaged, or is not the manifest of a result. {remedy}")


def _is_plain(name: str) -> bool:
    return Path(name).name == name and name.isprintable() and 0 < len(name) < 100


def read_model(folder: Path) -> bytes:
    """Return the content of the model file, once its checksum has been checked."""
    manifest = read_manifest(folder)
    path = folder / manifest["model"]
    remedy = "Copy the whole folder again, or repeat the run."
    try:
        content = b"" if path.is_fifo() or path.is_char_device() else path.read_bytes()
    except OSError as error:
        raise StorageError(f"Cannot read the model {path}: {error.strerror}. {remedy}") from error
    if checksum(content) != manifest["files"][path.name]:
        raise StorageError(f"{path} is damaged: it was cut short or changed. {remedy}")
    return content


def check_folder(folder: Path) -> None:
    """Refuse a place that a save would fail on, before any long work. Nothing is left there."""
    _own_files(folder)
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    try:
        TemporaryDirectory(prefix=".kdplan-", dir=existing).cleanup()
    except OSError as error:
        raise _cannot_save(folder, error) from error


def write_folder(
    folder: Path, model: bytes, views: Mapping[str, str], summary: Mapping[str, object]
) -> list[str]:
    """Write a model and the files that show it, all or nothing, and return their names."""
    model_name = f"model-{checksum(model)[:8]}.skops"
    wanted = {model_name: model} | {name: text.encode() for name, text in views.items()}
    try:
        own = _own_files(folder)
        files = {_free_name(folder, name, own): content for name, content in wanted.items()}
        manifest = {"format": FORMAT, "version": VERSION, **summary, "model": next(iter(files))}
        manifest["files"] = {name: checksum(content) for name, content in files.items()}
        files[MANIFEST] = (json.dumps(manifest, indent=2, allow_nan=False) + "\n").encode()
        folder.mkdir(parents=True, exist_ok=True)
        _replace_all(folder, files)
    except OSError as error:
        raise _cannot_save(folder, error) from error
    for name in own - files.keys():
        with suppress(OSError):  # The save is complete, with or without the old file.
            (folder / name).unlink()
    return list(files)


def _cannot_save(folder: Path, error: OSError) -> StorageError:
    return StorageError(
        f"Cannot save to {folder}: {error.strerror or error}. What was there is unchanged. "
        "Choose a folder that you can write to and that has room."
    )


def _own_files(folder: Path) -> set[str]:
    """Name the files of an earlier save that nobody has changed since."""
    if not os.path.lexists(folder / MANIFEST):
        return set()
    return {
        name
        for name, expected in read_manifest(folder)["files"].items()
        if (path := folder / name).is_file()
        and not path.is_symlink()
        and checksum(path.read_bytes()) == expected
    }


def _free_name(folder: Path, name: str, own: set[str]) -> str:
    stem, suffix = os.path.splitext(name)
    choices = chain([name], (f"{stem}-{number}{suffix}" for number in count(2)))
    free = next(each for each in choices if each in own or not os.path.lexists(folder / each))
    if free != name:
        logging.getLogger("kdplan").warning(
            "%s is not as kdplan wrote it, so it is kept. The new one is %s.", folder / name, free
        )
    return free


def _replace_all(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write everything aside, then rename it into place in order. An error undoes the renames."""
    aside = TemporaryDirectory(prefix=".kdplan-", dir=folder, ignore_cleanup_errors=True)
    with aside as stage, ExitStack() as undo:
        for name, content in files.items():
            with open(Path(stage, name), "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for name in files:
            new, old, place = Path(stage, name), Path(stage, f"old-{name}"), folder / name
            if place.exists():
                shutil.copy2(place, old)
                shutil.copymode(place, new)  # What the user made private stays private.
                undo.callback(os.replace, old, place)
            else:
                undo.callback(place.unlink, missing_ok=True)
            os.replace(new, place)
        undo.pop_all()
