"""Which files are Prolog or RDF, and reading them."""

from dataclasses import replace
from os import PathLike
from os.path import expanduser, isdir
from pathlib import Path
from typing import Any

from kdplan.data.building import Request
from kdplan.data.files import local_path, suffix
from kdplan.data.logic.examples import AboutExamples
from kdplan.data.options import Options
from kdplan.errors import DataError
from kdplan.shapes import listed

_PROLOG = (".b", ".pl", ".f", ".n")
_RDF = (".owl", ".ttl", ".rdf", ".n3", ".nt", ".jsonld", ".owx")


def accepts(source: Any) -> bool:
    """Say whether a source is Prolog or RDF: such a file, a folder of them, or a list of these."""
    if _is_read(source):
        return True
    parts = source if isinstance(source, list | tuple) else [source]
    return bool(parts) and all(isinstance(part, str | PathLike) and _files(part) for part in parts)


def read(source: Any, request: Request, options: Options, examples: Any = None) -> Any:
    """Return Prolog files as a `Theory`, or RDF files as a `SemanticDataset`."""
    from kdplan.data.logic.prolog import read_prolog
    from kdplan.data.logic.semantic import read_rdf

    target = request.roles.get("target")
    if request.drop or request.kinds or request.keys or set(request.roles) - {"target"}:
        raise DataError("Prolog and RDF have no columns. Leave out groups, time, drop and kinds.")
    if _is_read(source) and target is None and examples is None:
        return source
    if _is_read(source) or not accepts(source):
        raise DataError(
            f"Expected the path of Prolog files ({', '.join(_PROLOG)}), of RDF files "
            f"({', '.join(_RDF)}) or of their folder. For other data, leave out examples=."
        )
    parts = listed(source)
    paths = list(dict.fromkeys(path for part in parts for path in _files(part)))
    in_rdf = {suffix(path) in _RDF for path in paths}
    if len(in_rdf) > 1:
        raise DataError("These files mix Prolog and RDF. Pass a list of the files of one kind.")
    data: AboutExamples = (
        read_rdf(paths, target, examples)
        if in_rdf.pop()
        else read_prolog(paths, target, examples, options.encoding)
    )
    reading = {"target": str(target)} if isinstance(target, str | PathLike) else {}
    name = Path(parts[0]).absolute().name.partition(".")[0]
    return replace(data, name=name, schema=replace(data.schema, reading=reading))


def _is_read(source: Any) -> bool:
    return isinstance(source, AboutExamples)


def _files(source: str | PathLike[str]) -> list[Path]:
    if suffix(Path(source)) in _PROLOG + _RDF:
        path = local_path(source)
        # Aleph keeps a problem's examples beside its background, under the same name.
        beside = [path.with_suffix(ending) for ending in (".f", ".n") if path.suffix == ".b"]
        return [path, *filter(Path.is_file, beside)]
    folder = Path(expanduser(source))
    if not isdir(folder):
        return []
    if not any(suffix(path) in _PROLOG + _RDF for path in folder.iterdir()):
        return []
    found = (path for path in folder.rglob("[!.]*") if suffix(path) in _PROLOG + _RDF)
    return sorted(filter(Path.is_file, found))
