"""Which steps of a program run, which of them side by side, and when their inputs can be freed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kdplan.execution.parallel.threads import limited
from kdplan.execution.program import Program
from kdplan.operators.base import Operator
from kdplan.workflow.dag import GIVEN, Source


def needed_steps(
    program: Program, goals: Sequence[Source], known: Any, operators: Mapping[int, Operator]
) -> list[int]:
    """Return the steps to run, leaving out those that only a refitting step reads."""
    wanted = {goal.step for goal in goals if goal not in known}
    for position in sorted(operators, reverse=True):
        if position in wanted and not operators[position].refits:
            wanted.update(s.step for s in program.steps[position].inputs if s not in known)
    return sorted(wanted - {GIVEN})


def in_waves(
    program: Program, positions: list[int], operators: Mapping[int, Operator], together: bool
) -> list[list[int]]:
    """Group the steps so that each group reads only what earlier ones made."""
    if not together:
        return [[position] for position in positions]
    depth: dict[int, int] = {}
    waves: dict[tuple[int, int], list[int]] = {}
    for position in positions:
        above = (depth.get(source.step, 0) for source in program.steps[position].inputs)
        depth[position] = 1 + max(above, default=0)
        alone = position if operators[position].refits else -1  # It has waves of its own.
        waves.setdefault((depth[position], alone), []).append(position)
    return [waves[key] for key in sorted(waves)]


def side_by_side(
    fit: Callable[[int, int], Any], wave: list[int], cores: int
) -> list[tuple[int, Any]]:
    """Fit independent steps in threads, which divide the cores among them."""
    if len(wave) == 1:
        return [(wave[0], fit(wave[0], cores))]
    share = max(1, cores // len(wave))

    def in_thread(position: int) -> tuple[int, Any]:
        with limited(share):
            return position, fit(position, share)

    with limited(cores), ThreadPoolExecutor(cores) as threads:
        return list(threads.map(in_thread, wave))


def with_spent(
    program: Program, positions: list[int], kept: Sequence[Source]
) -> Iterator[tuple[int, list[Source]]]:
    """Yield each step with the objects that no later step reads, so that they can be freed."""
    readers = Counter(source for position in positions for source in program.steps[position].inputs)
    for position in positions:
        inputs = program.steps[position].inputs
        readers.subtract(inputs)
        yield position, [source for source in inputs if not readers[source] and source not in kept]
