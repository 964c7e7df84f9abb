"""Random job shops, with durations from 1 to 99."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.random import Generator

from kdplan import DataError
from kdplan_jobshop.instances import Instance, Instances, check_size


def generate(
    distribution: str, count: int, *, jobs: int = 5, machines: int = 5, seed: int = 0
) -> Instances:
    """Draw instances from the "uniform", "gaussian" or "beta" distribution."""
    if distribution not in DISTRIBUTIONS:
        raise DataError(f"No distribution is named {distribution!r}. Use {[*DISTRIBUTIONS]}.")
    if not all(isinstance(number, Integral) and number > 0 for number in (count, jobs, machines)):
        raise DataError("count, jobs and machines must be whole numbers from 1.")
    check_size(jobs, machines, "The instance")
    random, items = np.random.default_rng(seed), []
    for number in range(count):
        routes = random.permuted(np.tile(np.arange(machines), (jobs, 1)), axis=1)
        routes, durations = DISTRIBUTIONS[distribution](random, routes)
        items.append(Instance(routes, durations, f"{distribution} {number}"))
    return Instances(items, f"{count} {distribution} job shops")


def _uniform(random: Generator, routes: Any) -> tuple[Any, Any]:
    return routes, random.integers(1, 100, routes.shape)


def _gaussian(random: Generator, routes: Any) -> tuple[Any, Any]:
    return routes, random.normal(50, 16, routes.shape).round().clip(1, 99)


def _beta(random: Generator, routes: Any) -> tuple[Any, Any]:
    """Jobs may repeat a route, and durations may go by job or by machine."""
    repetition = random.random()
    for job in range(1, len(routes)):
        if random.random() < repetition:
            routes[job] = routes[random.integers(job)]
    group = [np.zeros_like(routes), np.indices(routes.shape)[0], routes][random.integers(3)]
    alpha, beta = random.uniform(0.5, 5, (2, group.max() + 1))
    return routes, (1 + 98 * random.beta(alpha[group], beta[group])).round()


DISTRIBUTIONS = {"uniform": _uniform, "gaussian": _gaussian, "beta": _beta}
