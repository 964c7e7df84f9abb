"""What the ontology knows of how well algorithms do, as planning costs."""

from kdplan.knowledge import Algorithm

_POINT = 10  # A point of handicap outweighs the steps that prepare a learner's data.


def handicap(algorithm: Algorithm) -> int:
    """Return how far an algorithm stands behind the first choice, whatever the data."""
    return int(algorithm.value("handicap") or 0)


def step_cost(algorithm: Algorithm, points: int = 0) -> int:
    """Return the ontology's cost of a step, raised by some points of handicap."""
    cost = algorithm.value("cost")
    return (1 if cost is None else int(cost)) + _POINT * points
