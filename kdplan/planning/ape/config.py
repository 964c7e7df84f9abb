"""Reads an APE configuration, with the files that it names, into a task."""

import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kdplan.errors import TaskError
from kdplan.expressions import KD, Expression
from kdplan.knowledge import Algorithm, Catalogue, Port, Term
from kdplan.ontology.algorithms import MAX_PORTS
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.sources import read_bytes
from kdplan.planning.ape.taxonomy import DataType, Taxonomy, Types, UnknownName
from kdplan.planning.ape.templates import UseOutputs, translate
from kdplan.planning.constraints import Constraint, Length, UseInputs
from kdplan.planning.domain import Family
from kdplan.planning.problem import DEFAULT_LIMIT, Problem
from kdplan.planning.task import Task
from kdplan.shapes import listed, misfits

_log = logging.getLogger("kdplan")

_TYPES = [{"*": [str]}]  # Each has some classes for each of some dimensions.
_PORTS = {"inputs?": _TYPES, "outputs?": _TYPES}
_TOOLS = {"functions": [{"id": (str, int), "taxonomyOperations?": [str], **_PORTS}]}
_CONSTRAINTS = {"constraints?": [{"constraintid": str, "parameters?": _TYPES, "formula?": str}]}
_CONFIG = {
    **dict.fromkeys(["ontology_path", "tool_annotations_path"], str),
    **dict.fromkeys(["constraints_path?", "ontologyPrefixIRI?", "ontologyPrexifIRI?"], str),
    **dict.fromkeys(["use_all_generated_data?", "use_workflow_input?"], str),
    "strict_tool_annotations?": (bool, str),
    "dataDimensionsTaxonomyRoots": [str],
    "solution_length": dict.fromkeys(["min", "max"], (int, str)),
    **_PORTS,
    **_CONSTRAINTS,
}


class _Tool(NamedTuple):
    id: str
    families: tuple[str, ...]
    inputs: list[DataType]
    outputs: list[DataType]


def read_ape(
    config: str | os.PathLike[str],
    *,
    root: str | os.PathLike[str] | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Task:
    """Translate an APE configuration into a task; `step.algorithm` is then a tool's id.

    APE reads the paths in a configuration from its working directory, which is `root`. By default
    that is the nearest folder, from the configuration's own upwards, that holds the taxonomy, or
    else the current one. Tools that cannot be used are listed in `task.notes`.
    """
    path = Path(os.path.expanduser(_local(config, "The configuration")))
    return _translate(path, _json(path, _CONFIG), root, limit)


def _local(place: Any, what: str) -> str:
    if not isinstance(place, str | os.PathLike):
        raise TaskError(f"{what} is a {type(place).__name__}. Give the path of its file.")
    if "://" in os.fspath(place):
        raise TaskError(f"{what} is a URL, and kdplan fetches nothing. Save a copy and name that.")
    return os.fspath(place)


def _json(path: Path, shape: Any) -> Any:
    content = read_bytes(path)
    try:
        stated = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise TaskError(f"{path.name} is not JSON: {error}. Correct the file.") from error
    for cause in misfits(stated, shape):
        raise TaskError(
            f"{path.name} is not in APE's format: {cause}. Compare it with a file that APE runs."
        )
    return stated


def _translate(path: Path, config: Any, root: str | os.PathLike[str] | None, limit: int) -> Task:
    folders = [Path(_local(root, "root"))] if root else [*path.absolute().parents, Path()]
    home = next((f for f in folders if os.path.exists(f / config["ontology_path"])), folders[0])

    def located(key: str) -> Path:
        return home / _local(config[key], key)

    prefix = config.get("ontologyPrefixIRI") or config.get("ontologyPrexifIRI") or ""
    taxonomy = Taxonomy(
        located("ontology_path"), prefix, listed(config["dataDimensionsTaxonomyRoots"])
    )
    notes: list[str] = []
    functions = listed(_json(located("tool_annotations_path"), _TOOLS)["functions"])
    tools = list(_tools(taxonomy, functions, notes))
    tested = [kind for tool in tools for kind in tool.inputs]
    ids = {taxonomy.iri(tool.id) for tool in tools}

    def data(entry: dict[str, Any]) -> Expression:
        tested.append(taxonomy.data_type(entry))
        return Types.test(tested[-1])

    def family(entry: dict[str, Any]) -> Family:
        names = [name for value in entry.values() for name in listed(value)]
        return frozenset(
            taxonomy.iri(n) if taxonomy.iri(n) in ids else taxonomy.known(n) for n in names
        )

    entries = listed(config.get("constraints"))
    if config.get("constraints_path"):
        entries += listed(_json(located("constraints_path"), _CONSTRAINTS).get("constraints"))
    try:
        given = [taxonomy.data_type(entry) for entry in listed(config.get("inputs"))]
        goals = tuple(map(data, listed(config.get("outputs"))))
        constraints = [*_settings(config, len(given)), *translate(entries, family, data)]
    except UnknownName as error:
        raise TaskError(f"{path.name}: {error}{taxonomy.hint(error)}") from None
    types = Types(
        taxonomy, tested, _choice(config, "strict_tool_annotations", "true", "false") == "true"
    )
    inputs = tuple(map(types.statement, given))
    algorithms = tuple(_algorithm(taxonomy, types, tool) for tool in tools)
    families = sorted({iri for tool in tools for iri in tool.families})
    catalogue = Catalogue(
        algorithms=algorithms,
        facets=types.facets(),
        members=types.members(),
        terms=tuple(Term(iri, "algorithm") for iri in families),
        open_choices=True,
    )
    if notes:
        _log.warning("%s: %d tools were left out; task.notes says why.", path.name, len(notes))
    problem = Problem(
        ontology=Ontology(catalogue),
        inputs=inputs,
        goals=goals,
        constraints=tuple(constraints),
        allow_redundant=True,
        limit=limit,
    )
    problem.domain.prepare()
    return Task.of(problem, notes)


def _choice(config: dict[str, Any], key: str, *allowed: str) -> str:
    """Return a setting, which real files may quote or capitalise; the first is the default."""
    value = str(config.get(key, allowed[0])).lower()
    if value not in allowed:
        raise TaskError(f"{key} is {config[key]!r}. Write one of: {', '.join(allowed)}.")
    return value


def _settings(config: dict[str, Any], inputs: int) -> Iterator[Constraint]:
    lengths = [str(config["solution_length"][key]).strip() for key in ("min", "max")]
    if not all(re.fullmatch("[0-9]{1,9}", length) for length in lengths):
        raise TaskError("solution_length needs whole numbers. Write a min and max such as 1 and 6.")
    least, most = map(int, lengths)
    yield Length(f"solution_length {least} to {most}", most, least)
    outputs = _choice(config, "use_all_generated_data", "one", "all", "none")
    yield UseOutputs(f"use_all_generated_data: {outputs}", outputs)
    used = _choice(config, "use_workflow_input", "all", "one", "none")
    if used != "none" and inputs:
        yield UseInputs(f"use_workflow_input: {used}", tuple(range(inputs)), every=used == "all")


def _tools(taxonomy: Taxonomy, entries: list[dict[str, Any]], notes: list[str]) -> Iterator[_Tool]:
    seen = set()
    for entry in entries:
        name = str(entry["id"])
        try:
            inputs, outputs = (
                [*map(taxonomy.data_type, listed(entry.get(k)))] for k in ("inputs", "outputs")
            )
        except UnknownName as error:
            notes.append(f"{name} was left out. {error}")
            continue
        if not inputs and not outputs:
            notes.append(f"{name} was left out. It has no inputs and no outputs.")
        elif max(len(inputs), len(outputs)) > MAX_PORTS:
            notes.append(f"{name} was left out. It has over {MAX_PORTS} inputs or outputs.")
        elif name in seen:
            notes.append(f"A second tool with the id {name} was left out.")
        else:
            seen.add(name)
            classes = map(taxonomy.iri, [name, *listed(entry.get("taxonomyOperations"))])
            families = {iri for kind in classes for iri in taxonomy.ancestors(kind)}
            yield _Tool(name, tuple(sorted(families)), inputs, outputs)


def _algorithm(taxonomy: Taxonomy, types: Types, tool: _Tool) -> Algorithm:
    return Algorithm(
        iri=taxonomy.iri(tool.id),
        name=tool.id,
        inputs=tuple(Port(KD + "input", types.test(kind)) for kind in tool.inputs),
        outputs=tuple(Port(KD + "output", types.statement(kind)) for kind in tool.outputs),
        families=tool.families,
    )
