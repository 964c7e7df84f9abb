"""Declaring Python code as an algorithm, with no OWL to write."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import update_wrapper
from types import FunctionType
from typing import Any, TypeVar

from kdplan.authoring.entry import Entry
from kdplan.authoring.parameters import settings
from kdplan.errors import OntologyError
from kdplan.expressions import KD
from kdplan.knowledge import Value
from kdplan.ontology.load import load_ontology
from kdplan.ontology.ontology import Ontology
from kdplan.ontology.triples import SUBCLASS
from kdplan.operators.registry import register
from kdplan.shapes import listed

_Code = TypeVar("_Code")


def algorithm(
    *,
    inputs: str | Sequence[str] = (),
    outputs: str | Sequence[str] = (),
    family: str | Sequence[str] = "NamedAlgorithm",
    name: str | None = None,
    kinds: Mapping[str, str] | None = None,
    preserves: str | Sequence[str] = (),
    benefits: str | Sequence[str] = (),
    stage: int | None = None,
    cost: int | None = None,
    ranges: Mapping[str, tuple[float, float] | list[Value]] | None = None,
    namespace: str = "urn:kdplan:user#",
    ontology: Ontology | None = None,
) -> Callable[[_Code], _Code]:
    """Return a decorator that declares a function or a scikit-learn estimator as an algorithm.

    It registers the code as an operator and gives it the attribute `turtle`. Pass the decorated
    object to `load_ontology`, or save its Turtle as a file. An estimator is copied first.

    Parameters
    ----------
    inputs, outputs
        A class expression for each port, in the order of the arguments and of the results.
    family
        Families to inherit ports and annotations from, such as "Transformation".
    name, namespace
        The two parts of the algorithm's IRI. The name is by default the code's, in CamelCase.
    kinds
        New knowledge classes, each with its parent: {"Image": "Dataset"}.
    preserves, benefits, stage, cost
        The annotations of those names.
    ranges
        For a parameter, the (least, greatest) or the list of values that are worth trying.
        Its default comes from the signature.
    ontology
        Where the names are looked up; the bundled ontology by default.

    Examples
    --------
    >>> @algorithm(inputs="Table", outputs="RowCount", kinds={"RowCount": "Knowledge"})
    ... def count_rows(table):
    ...     return len(table)
    >>> load_ontology(count_rows).algorithm("CountRows").outputs[0].type
    'urn:kdplan:user#RowCount'
    """
    if not isinstance(kinds, Mapping | None):
        raise OntologyError("kinds must give each new class its parent: {'Image': 'Dataset'}.")

    def declare(code: Any) -> Any:
        code = _own_copy(code)
        own = getattr(code, "__name__", type(code).__name__)
        title = name or "".join(word[:1].upper() + word[1:] for word in own.split("_"))
        if not inputs and not outputs and family == "NamedAlgorithm":
            raise OntologyError(f"{title} has no ports. State its inputs and outputs, or a family.")
        entry = Entry(title, namespace, ontology or load_ontology(), kinds or {})
        entry.describe(inspect.getdoc(code) or f"The Python code {own}.")
        entry.link(SUBCLASS, listed(family), "algorithm")
        entry.link(KD + "preserves", listed(preserves), "property")
        entry.link(KD + "benefits", listed(benefits), "algorithm")
        entry.ports("input", listed(inputs))
        entry.ports("output", listed(outputs))
        for setting in settings(code, ranges or {}):
            entry.parameter(setting)
        for trait, value in {"operator": entry.iri, "cost": cost, "stage": stage}.items():
            entry.annotate(trait, value)
        code.turtle = entry.turtle()
        return register(entry.iri)(code)

    return declare


def _own_copy(code: Any) -> Any:
    """Return code for this declaration alone, since the given code may be declared again."""
    if inspect.isclass(code):
        return code() if code.__module__.startswith("sklearn.") else code  # Not ours to mark.
    if hasattr(code, "fit"):
        return deepcopy(code)
    if not callable(code):
        raise OntologyError(
            f"Cannot declare {code!r}. Give a function, an estimator or an Operator."
        )
    if not (isinstance(code, FunctionType) and hasattr(code, "turtle")):
        return code
    twin = FunctionType(code.__code__, code.__globals__, None, code.__defaults__, code.__closure__)
    twin.__kwdefaults__ = code.__kwdefaults__
    return update_wrapper(twin, code)
