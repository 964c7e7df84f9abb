"""Methods: recipes of ordered sub-tasks, which may nest and have alternatives."""

from collections.abc import Iterable
from itertools import product

from kdplan.errors import OntologyError
from kdplan.expressions import KD, local_name
from kdplan.ontology.algorithms import AlgorithmReader, refusal
from kdplan.ontology.triples import Graph, reachable

MAX_METHOD_VARIANTS = 1000
MAX_METHOD_DEPTH = 100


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
        if iri in within:
            raise refusal(iri, "is a sub-task of itself", "Write out each repetition.")
        if len(within) > MAX_METHOD_DEPTH:
            raise refusal(within[0], f"nests over {MAX_METHOD_DEPTH} deep", "List its steps.")
        if iri not in flat:
            found: set[tuple[str, ...]] = set()
            for method in reachable([iri], hierarchy.children):
                for head in graph.objects(method, KD + "subTasks"):
                    starts: set[tuple[str, ...]] = {()}
                    for task in graph.items(head):
                        pairs = product(starts, variants(str(task), (*within, iri)))
                        starts = _few(iri, (start + rest for start, rest in pairs))
                    found = _few(iri, [*found, *starts])
            flat[iri] = tuple(sorted(found))
        return flat[iri]

    return {iri: variants(iri, ()) for iri in sorted(hierarchy.method_classes - {KD + "Method"})}


def _few(method: str, sequences: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    found = set()
    for sequence in sequences:
        found.add(sequence)
        if max(len(found), len(sequence)) > MAX_METHOD_VARIANTS:
            cause = f"unfolds into over {MAX_METHOD_VARIANTS} variants or steps"
            raise refusal(method, cause, "Group alternatives into families.")
    return found
