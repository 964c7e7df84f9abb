"""Methods: recipes of ordered sub-tasks, which may nest and have alternatives."""

from itertools import product

from kdplan.errors import OntologyError
from kdplan.expressions import KD, local_name
from kdplan.ontology.algorithms import AlgorithmReader, refusal
from kdplan.ontology.triples import Graph, reachable

MAX_METHOD_VARIANTS = 1000


def read_methods(
    graph: Graph, hierarchy: AlgorithmReader
) -> dict[str, tuple[tuple[str, ...], ...]]:
    """Flatten each method into its alternative sequences of algorithm classes."""
    flat: dict[str, tuple[tuple[str, ...], ...]] = {}

    def variants(iri: str, within: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
        if iri in hierarchy.classes:
            return ((iri,),)
        if iri not in hierarchy.method_classes:
            raise OntologyError(
                f"The method {local_name(within[-1])} lists {local_name(iri)}, which is "
                "neither an algorithm nor a method. Put it under one of them."
            )
        if iri in within or len(within) > 100:
            raise refusal(iri, "is a sub-task of itself", "Write out each repetition.")
        if iri not in flat:
            found: set[tuple[str, ...]] = set()
            for method in reachable([iri], hierarchy.children):
                for head in graph.objects(method, KD + "subTasks"):
                    parts = [variants(str(t), (*within, iri)) for t in graph.items(head)]
                    for choice in product(*parts):
                        found.add(sequence := sum(choice, ()))
                        if max(len(found), len(sequence)) > MAX_METHOD_VARIANTS:
                            cause = f"unfolds into over {MAX_METHOD_VARIANTS} variants or steps"
                            raise refusal(iri, cause, "Group alternatives into families.")
            flat[iri] = tuple(sorted(found))
        return flat[iri]

    return {iri: variants(iri, ()) for iri in sorted(hierarchy.method_classes - {KD + "Method"})}
