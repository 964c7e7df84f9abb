"""The database as RDF, in the vocabulary of ontologies/workflows.ttl and ML-Schema."""

import json
from collections.abc import Iterator
from datetime import UTC
from typing import Any

import sqlalchemy as sa
from rdflib import PROV, RDF, RDFS, Graph, URIRef

from kdplan.experience import schema
from kdplan.experience.rows import GOAL
from kdplan.experience.scope import Scope
from kdplan.workflow import rdf
from kdplan.workflow.dag import Source
from kdplan.workflow.rdf import KD, MLS, add, part


def to_rdf(scope: Scope) -> Graph:
    """Return the runs in scope, with their datasets, tasks, workflows, scores and feedback."""
    export = _Export(scope)
    export.add_datasets()
    export.add_workflows()
    export.add_runs()
    export.add_evaluations()
    return rdf.finish(export.graph, URIRef("urn:kdplan:experience"))


def _node(sort: str, id_: int) -> URIRef:
    return URIRef(f"urn:kdplan:experience:{sort}:{id_}")


class _Export:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.graph = scope, rdf.new_graph()

    def _rows(self, table: sa.Table, sort: str) -> Iterator[tuple[URIRef, Any]]:
        """Yield the rows that the runs in scope lead to, each with the node of its owner."""
        link = schema.runs.c["id" if sort == "run" else f"{sort}_id"]
        key = table.c.get(f"{sort}_id", table.c.get("id"))
        assert key is not None
        wanted = sa.select(link).where(*self.scope.conditions).correlate(None)
        for row in self.scope.connection.execute(table.select().where(key.in_(wanted))):
            yield _node(sort, row._mapping[key]), row

    def _attach(self, owner: URIRef, link: URIRef, node: URIRef, facts: dict[URIRef, Any]) -> None:
        add(self.graph, owner, {link: add(self.graph, node, facts)})

    def _named(self, sort: str, label: str, kind: URIRef) -> URIRef:
        return add(self.graph, rdf.name(sort, label), {RDF.type: kind, RDFS.label: label})

    def _quality(self, owner: URIRef, kind: URIRef, label: str, value: Any) -> None:
        if value is not None:
            facts = {RDF.type: kind, RDFS.label: label, MLS.hasValue: value}
            self._attach(owner, MLS.hasQuality, rdf.name("quality", (owner, label)), facts)

    def add_datasets(self) -> None:
        for node, row in self._rows(schema.datasets, "dataset"):
            add(self.graph, node, {RDF.type: MLS.Dataset, RDFS.label: row.name})
            self._quality(node, MLS.DatasetCharacteristic, "fingerprint", row.fingerprint)
        for node, row in self._rows(schema.meta_features, "dataset"):
            self._quality(node, MLS.DatasetCharacteristic, row.name, row.value)
        for node, row in self._rows(schema.tasks, "task"):
            add(self.graph, node, {RDF.type: [KD.Task, MLS.Task], RDFS.label: row.goal or None})
            add(self.graph, node, {MLS.definedOn: _node("dataset", row.dataset_id)})

    def add_workflows(self) -> None:
        for node, row in self._rows(schema.workflows, "workflow"):
            facts = {RDF.type: [KD.ConcreteWorkflow, MLS.Implementation], RDFS.label: row.name}
            facts[MLS.implements] = self._named("learner", row.learner, MLS.Algorithm)
            add(self.graph, node, facts)
        for node, row in self._rows(schema.steps, "workflow"):
            facts = {RDF.type: [KD.Step, row.iri and URIRef(row.iri)], RDFS.label: row.algorithm}
            facts |= {KD.position: row.step, KD.operator: row.operator}
            self._attach(node, KD.hasStep, part(node, f"step{row.step}"), facts)
        for node, row in self._rows(schema.edges, "workflow"):
            owner = node if row.step == GOAL else part(node, f"step{row.step}")
            carried = rdf.object_name(node, Source(row.source_step, row.source_port))
            facts = {RDF.type: KD.Wire, KD.position: row.port, KD.carries: carried}
            self._attach(owner, KD.hasWire, part(owner, f"wire{row.port}"), facts)
            add(self.graph, owner, {KD.input: None if row.step == GOAL else carried})
            if row.source_step >= 0:
                add(self.graph, part(node, f"step{row.source_step}"), {KD.output: carried})
            else:
                add(self.graph, node, {KD.given: carried})
        for node, row in self._rows(schema.parameters, "workflow"):
            step, value = part(node, f"step{row.step}"), json.loads(row.value)
            facts = {
                RDF.type: MLS.HyperParameterSetting,
                MLS.hasValue: row.value if isinstance(value, list | dict) else value,
            }
            setting = rdf.name("setting", (step, row.name))
            self._attach(step, KD.hasSetting, setting, facts)
            facts = {RDF.type: MLS.HyperParameter, KD.keyword: row.name}
            self._attach(setting, MLS.specifiedBy, rdf.name("parameter", row.name), facts)

    def add_runs(self) -> None:
        software: dict[URIRef, list[URIRef]] = {}
        for node, row in self._rows(schema.versions, "environment"):
            facts = {
                RDF.type: MLS.Software,
                RDFS.label: row.library,
                KD.softwareVersion: row.version,
            }
            library = add(self.graph, rdf.name("software", (row.library, row.version)), facts)
            software.setdefault(node, []).append(library)
        for node, row in self._rows(schema.runs, "run"):
            agents = software.get(_node("environment", row.environment_id), [])
            facts = {
                RDF.type: [KD.Run, MLS.Run],
                RDFS.label: row.key,
                RDFS.comment: row.error,
                MLS.hasInput: _node("dataset", row.dataset_id),
                MLS.achieves: _node("task", row.task_id),
                MLS.executes: _node("workflow", row.workflow_id),
                PROV.wasAssociatedWith: [self._named("user", row.user_name, PROV.Person), *agents],
                PROV.endedAtTime: row.finished.replace(microsecond=0, tzinfo=UTC),
                KD.seconds: row.seconds,
                KD.runSeed: row.seed,
            }
            add(self.graph, node, facts)
            for label in ("status", "sampled", "train_rows", "validation"):
                self._quality(node, MLS.Quality, label, getattr(row, label))

    def add_evaluations(self) -> None:
        for node, row in self._rows(schema.scores, "run"):
            self._score(node, row)
        for node, row in self._rows(schema.folds, "run"):
            facts = {RDF.type: PROV.Activity, KD.position: row.fold, KD.seconds: row.seconds}
            self._attach(node, MLS.hasPart, part(node, f"fold{row.fold}"), facts)
        for node, row in self._rows(schema.fold_scores, "run"):
            self._score(part(node, f"fold{row.fold}"), row)
        for node, row in self._rows(schema.feedback, "run"):
            facts = {RDF.type: MLS.Quality, RDFS.label: "rating", MLS.hasValue: row.rating}
            facts[RDFS.comment] = row.comment or None
            facts[PROV.wasAttributedTo] = self._named("user", row.user_name, PROV.Person)
            self._attach(node, MLS.hasQuality, rdf.name("rating", (node, row.user_name)), facts)

    def _score(self, owner: URIRef, row: Any) -> None:
        measure = self._named("measure", row.metric, MLS.EvaluationMeasure)
        facts = {RDF.type: MLS.ModelEvaluation, MLS.specifiedBy: measure, MLS.hasValue: row.value}
        self._attach(owner, MLS.hasOutput, rdf.name("score", (owner, row.metric)), facts)
