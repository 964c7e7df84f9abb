"""Reads an APE configuration, with the files that it names, into a task."""

import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kdplan.errors import KdplanError, TaskError
from kdplan.expressions import KD, Expression
from kdplan.knowledge import Algorithm, Catalogue, Port, Term
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.sources import read_bytes
from kdplan.planning.ape.taxonomy import DataType, Taxonomy, Types, UnknownName, listed
from kdplan.planning.ape.templates import UseOutputs, translate
from kdplan.planning.constraints import Constraint, Length, UseInputs
from kdplan.planning.domain import Family
from kdplan.planning.problem import DEFAULT_LIMIT, Problem
from kdplan.planning.task import Task

_log = logging.getLogger("kdplan")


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
    path = Path(config)
    try:
        return _translate(path, _json(path), root, limit)
    except KdplanError:
        raise
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
        raise TaskError(
            f"{path.name} or a file that it names is not in APE's format: {cause}. "
            "Compare it with a configuration that APE runs."
        ) from error


def _json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TaskError(f"{path.name} is not JSON: {error}. Correct the file.") from error


def _translate(path: Path, config: Any, root: str | os.PathLike[str] | None, limit: int) -> Task:
    def located(key: str) -> Path:
        if "://" in config[key]:
            raise TaskError(
                f"{key} is a URL, and kdplan fetches nothing. Save a copy and name that."
            )
        folders = [Path(root)] if root else [*path.absolute().parents, Path()]
        return (
            next((f for f in folders if (f / config["ontology_path"]).exists()), folders[0])
            / config[key]
        )

    prefix = config.get("ontologyPrefixIRI") or config.get("ontologyPrexifIRI", "")
    taxonomy = Taxonomy(
        located("ontology_path"), prefix, listed(config["dataDimensionsTaxonomyRoots"])
    )
    notes: list[str] = []
    tools = list(_tools(taxonomy, _json(located("tool_annotations_path"))["functions"], notes))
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
        entries = [*entries, *listed(_json(located("constraints_path")).get("constraints"))]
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
    least, most = (int(config["solution_length"][key]) for key in ("min", "max"))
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
