"""The steps that no planner adds, and whose number of inputs varies."""

from kdplan.expressions import KD, local_name
from kdplan.knowledge import Algorithm, Port

SELECT, JOIN, AVERAGE = KD + "SelectColumns", KD + "JoinColumns", KD + "WeightedAverage"
# The operator of each, what it reads and makes, and its family.
_STEPS = {
    SELECT: ("select_columns", "Table", "Algorithm"),
    JOIN: ("join_columns", "Table", "Algorithm"),
    AVERAGE: ("weighted_average", "PredictiveModel", "EnsembleAlgorithm"),
}


def plumbing(iri: str, inputs: int) -> Algorithm | None:
    """Return the algorithm of a step that selects or joins columns or averages models, or None."""
    if iri not in _STEPS:
        return None
    operator, kind, family = _STEPS[iri]
    return Algorithm(
        iri=iri,
        name=local_name(iri),
        inputs=(Port(KD + "input", KD + kind),) * inputs,
        outputs=(Port(KD + "output", KD + kind),),
        families=tuple(dict.fromkeys((KD + "Algorithm", KD + family, iri))),
        traits=((KD + "operator", (operator,)),),
    )
