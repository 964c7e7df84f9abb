"""A workflow as a networkx graph."""

import networkx as nx

from kdplan.expressions import local_name
from kdplan.workflow.dag import GIVEN, Source, Workflow


def to_networkx(workflow: Workflow) -> nx.MultiDiGraph:
    """Return a graph with a node for each input, step and goal, and an edge for each wire.

    Nodes are named `input0`, `step0`, `goal0` and so on, by position, and have a `kind` and a
    `label`. An edge's key is the port that it enters; it has the `output` port that it leaves,
    the `role` of the port that it enters and the `knowledge` that it carries.
    """
    graph = nx.MultiDiGraph(cost=workflow.cost)

    def wire(source: Source, head: str, port: int, role: str) -> None:
        given = source.step == GIVEN
        tail, output = (f"input{source.port}", 0) if given else (f"step{source.step}", source.port)
        knowledge = str(workflow.description(source))
        graph.add_edge(tail, head, key=port, output=output, role=role, knowledge=knowledge)

    for i, given in enumerate(workflow.inputs):
        graph.add_node(f"input{i}", kind="input", label=str(given))
    for i, step in enumerate(workflow.steps):
        graph.add_node(f"step{i}", kind="step", label=step.algorithm, iri=step.iri)
        for port, source in enumerate(step.inputs):
            wire(source, f"step{i}", port, local_name(step.spec.inputs[port].role))
    for i, goal in enumerate(workflow.goals):
        graph.add_node(f"goal{i}", kind="goal", label=str(workflow.description(goal)))
        wire(goal, f"goal{i}", 0, "goal")
    return graph
