"""Tasks and runs as RDF, and workflows from RDF.

A run's record is safe to share: it has the shape of the data and no cell. It leaves out the notes
and the candidates' errors, which may quote cells and paths.
"""

from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from rdflib import PROV, RDF, RDFS, Graph, URIRef

from kdplan.errors import OntologyError, StorageError, TaskError
from kdplan.execution.binding import check_workflow
from kdplan.execution.result import DataSummary, Result
from kdplan.execution.storage import current_versions
from kdplan.execution.storage.stored import StoredResult, StoredTask
from kdplan.knowledge import Algorithm
from kdplan.ontology import triples
from kdplan.ontology.files import read_file
from kdplan.ontology.load import or_bundled
from kdplan.ontology.ontology import Ontology
from kdplan.workflow import rdf
from kdplan.workflow.dag import GIVEN, Source, Workflow
from kdplan.workflow.plumbing import plumbing
from kdplan.workflow.rdf import KD, MLS, add, part
from kdplan.workflow.rdf_reading import AnnotationReader, as_triples

if TYPE_CHECKING:
    from kdplan.planning.task import Task


def versions(result: Result) -> dict[str, str]:
    """Return the versions of the libraries that made a result."""
    return result.versions if isinstance(result, StoredResult) else current_versions()


def task_to_rdf(task: "Task") -> Graph:
    """Return the annotation of a task."""
    graph = rdf.new_graph()
    node = rdf.name("task", (task.inputs, task.goals, [*map(str, task.constraints)]))
    return rdf.finish(graph, _add_task(graph, node, task))


def to_rdf(result: Result) -> Graph:
    """Return the annotation of a run: its task, both workflows, data, outputs and scores."""
    graph = rdf.new_graph()
    abstract = rdf.add_workflow(graph, result.abstract)
    concrete = rdf.add_workflow(graph, result.workflow)
    run = _add_run(graph, result, concrete)
    if concrete != abstract:  # They are one when no step is needed.
        add(graph, concrete, {KD.instantiates: abstract, RDF.type: MLS.Implementation})
        add(graph, abstract, {RDF.type: MLS.Algorithm})
        add(graph, run, {MLS.executes: concrete, MLS.realizes: abstract})
    datasets = [_add_data(graph, run, concrete, i, data) for i, data in enumerate(result.data)]
    if result.task is not None:
        task = _add_task(graph, part(run, "task"), result.task)
        add(graph, task, {MLS.definedOn: datasets})
        add(graph, abstract, {KD.solves: task})
        add(graph, run, {MLS.achieves: task})
    _add_outputs(graph, run, concrete, result)
    _add_scores(graph, run, result)
    return rdf.finish(graph, run)


def _add_task(graph: Graph, node: URIRef, task: "Task | StoredTask") -> URIRef:
    add(graph, node, {RDF.type: [KD.Task, MLS.Task], KD.constraint: [*map(str, task.constraints)]})
    for i, given in enumerate(task.inputs):
        add(graph, node, {KD.given: rdf.add_object(graph, part(node, f"input{i}"), given, i)})
    for i, goal in enumerate(task.goals):
        wanted = add(graph, part(node, f"goal{i}"), {KD.position: i})
        rdf.add_type(graph, wanted, goal)
        add(graph, node, {KD.wanted: wanted})
    return node


def _add_run(graph: Graph, result: Result, workflow: URIRef) -> URIRef:
    run = rdf.name("run", (workflow, result.started.isoformat(), result.ended.isoformat()))
    software = [
        add(
            graph,
            rdf.name("software", (name, number)),
            {
                RDF.type: [MLS.Software, PROV.SoftwareAgent],
                RDFS.label: name,
                KD.softwareVersion: number,
            },
        )
        for name, number in versions(result).items()
    ]
    association = {RDF.type: PROV.Association, PROV.agent: software[0], PROV.hadPlan: workflow}
    step_runs = [
        add(
            graph,
            part(run, f"step{i}"),
            {RDF.type: KD.StepRun, PROV.used: part(workflow, f"step{i}"), KD.seconds: seconds},
        )
        for i, seconds in enumerate(result.step_seconds)
    ]
    facts = {
        RDF.type: [KD.Run, MLS.Run, PROV.Activity],
        # HermiT refuses a time with microseconds.
        PROV.startedAtTime: result.started.replace(microsecond=0),
        PROV.endedAtTime: result.ended.replace(microsecond=0),
        KD.seconds: (result.ended - result.started).total_seconds(),
        PROV.wasAssociatedWith: software,
        PROV.qualifiedAssociation: add(graph, part(run, "association"), association),
        MLS.hasPart: step_runs,
        KD.runSeed: result.random_state,
    }
    return add(graph, run, facts)


def _add_data(graph: Graph, run: URIRef, workflow: URIRef, i: int, data: DataSummary) -> URIRef:
    node = part(run, f"data{i}")
    qualities = [
        add(
            graph,
            part(node, label),
            {RDF.type: MLS.DatasetCharacteristic, RDFS.label: label, MLS.hasValue: value},
        )
        for label, value in {
            "rows": data.rows,
            "columns": data.columns,
            "target": data.target,
        }.items()
        if value is not None
    ]
    facts = {
        RDF.type: [MLS.Dataset, PROV.Entity],
        RDFS.label: PureWindowsPath(data.name).name,  # It splits at either slash.
        MLS.hasQuality: qualities,
        PROV.specializationOf: rdf.object_name(workflow, Source(GIVEN, i)),
    }
    add(graph, run, {MLS.hasInput: node, PROV.used: node})
    return add(graph, node, facts)


def _add_outputs(graph: Graph, run: URIRef, workflow: URIRef, result: Result) -> None:
    for i, (goal, output) in enumerate(zip(result.workflow.goals, result.outputs, strict=True)):
        facts = {
            RDF.type: PROV.Entity,
            RDFS.label: result.workflow.description(goal).name,
            KD.position: i,
            PROV.wasGeneratedBy: run,
            PROV.specializationOf: rdf.object_name(workflow, goal),
        }
        node = add(graph, part(run, f"output{i}"), facts)
        if hasattr(output, "predict"):
            add(graph, run, {MLS.hasOutput: add(graph, node, {RDF.type: MLS.Model})})


def _add_scores(graph: Graph, run: URIRef, result: Result) -> None:
    procedure = None
    if result.scores and result.validation:
        procedure = part(run, "validation")
        add(graph, procedure, {RDF.type: MLS.EvaluationProcedure, RDFS.label: result.validation})
    for i, (metric, score) in enumerate(result.scores.items()):
        measure = {RDF.type: MLS.EvaluationMeasure, RDFS.label: metric}
        facts = {
            RDF.type: MLS.ModelEvaluation,
            MLS.specifiedBy: add(graph, rdf.name("measure", metric), measure),
            MLS.implements: procedure,
            MLS.hasValue: score,
            KD.baselineValue: result.baseline.get(metric),
        }
        add(graph, run, {MLS.hasOutput: add(graph, part(run, f"score{i}"), facts)})


def read_workflow(
    source: Graph | str | PathLike[str], *, ontology: Ontology | None = None, abstract: bool = False
) -> Workflow:
    """Read a workflow from its annotation, and check it. Nothing is fetched or run.

    Parameters
    ----------
    source
        An `rdflib.Graph`, or a file in any syntax that `load_ontology` reads.
    ontology
        Needed if the workflow uses algorithms that are not bundled.
    abstract
        A run's annotation holds two workflows. This picks the abstract one.
    """
    if not isinstance(source, Graph | str | PathLike):
        raise StorageError(f"read_workflow takes a path or a graph, not a {type(source).__name__}.")
    ontology = or_bundled(ontology)
    where = "the graph" if isinstance(source, Graph) else str(source)

    def algorithm(iri: str, inputs: int) -> Algorithm:
        try:
            return plumbing(iri, inputs) or ontology.algorithm(iri)
        except TaskError:
            raise StorageError(
                f"the ontology has no algorithm <{iri}>",
                "Pass the ontology that it was planned with: ontology=load_ontology(...).",
            ) from None

    try:
        stated = as_triples(source) if isinstance(source, Graph) else read_file(Path(source))
    except OntologyError as error:
        raise StorageError(str(error)) from error
    try:
        facets = [facet.iri for facet in ontology.catalogue.facets]
        reader = AnnotationReader(triples.Graph(stated), facets, algorithm)
        workflow = reader.workflow(reader.find(abstract))
    except (StorageError, OntologyError) as error:
        cause, remedy, *_ = *error.args, "Correct the annotation, or write it again with to_rdf()."
        raise StorageError(f"Cannot read a workflow from {where}: {cause}. {remedy}") from error
    check_workflow(workflow, ontology)
    return workflow
