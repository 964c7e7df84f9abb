"""Designs near a given one: other values from the ontology's ranges, or another step."""

import math
from collections import Counter
from collections.abc import Mapping
from random import Random

from kdplan.expressions import KD
from kdplan.knowledge import Algorithm, Parameter, Value
from kdplan.metalearning.history import Design, Setting
from kdplan.search.trial import Trial

_STRIDE = 0.25  # The deviation of a change, as a share of the parameter's range.
_STEP_CHANGES = 0.3
_MOST_HANDICAP = 2


class Variation:
    """Draws variations. `usable` has the algorithms that can run, with their handicaps."""

    def __init__(self, usable: Mapping[Algorithm, int], random: Random) -> None:
        self._random = random
        self._sizes = Counter(family for algorithm in usable for family in algorithm.families)
        self._steps = [
            algorithm
            for algorithm, handicap in usable.items()
            if handicap <= _MOST_HANDICAP and algorithm.inputs and not algorithm.value("approach")
        ]

    def near(self, trial: Trial) -> Design:
        """Return a design that differs from a candidate's in a few values, or in one step."""
        assert trial.design is not None
        if self._random.random() < _STEP_CHANGES:
            return self._other_step(trial, trial.design)
        return self._other_values(trial, trial.design)

    def _other_values(self, trial: Trial, design: Design) -> Design:
        ranged = [
            (step, parameter)
            for step in trial.workflow.steps
            for parameter in step.spec.parameters
            if (parameter.choices or None not in (parameter.low, parameter.high))
            and parameter.iri != KD + "bags"  # More is always better, and slower.
            and (step.spec.values("benefits") or not step.spec.value("worksOn"))
        ]
        settings = {setting[:2]: setting.value for setting in design.settings}
        for step, parameter in self._random.sample(ranged, (len(ranged) + 1) // 2):
            now = dict(step.parameters).get(parameter.keyword)
            settings[step.algorithm, parameter.keyword] = self._value(parameter, now)
        changed = (Setting(*key, value) for key, value in sorted(settings.items()))
        return Design(design.algorithms, tuple(changed))

    def _value(self, parameter: Parameter, now: Value | None) -> Value:
        if parameter.low is None or parameter.high is None:
            return self._random.choice(parameter.choices)
        logarithmic = parameter.log_scale and parameter.low > 0
        scale, back = (math.log, math.exp) if logarithmic else (float, float)
        low, high = scale(parameter.low), scale(parameter.high)
        if isinstance(now, int | float) and parameter.low <= now <= parameter.high:
            drawn = self._random.gauss(scale(now), _STRIDE * (high - low))
        else:
            drawn = self._random.triangular(low, high)
        value = back(min(max(drawn, low), high))
        whole = parameter.datatype not in ("double", "float", "decimal")
        short = min(max(float(f"{value:.2g}"), parameter.low), parameter.high)
        return round(value) if whole else float(short)

    def _other_step(self, trial: Trial, design: Design) -> Design:
        """Swap a step for a sibling, or add an optional one that may benefit the learner."""
        present = [step.spec for step in trial.abstract.steps]
        moves: list[tuple[Algorithm | None, Algorithm]] = [
            (old, new)
            for old in present
            for new in self._steps
            if new not in present and self._parent(old) == self._parent(new)
        ]
        moves += [
            (None, new)
            for new in self._steps
            if new.is_a("Transformation")
            and "imbalanced" not in new.values("remedies")
            and all(new.value("stage") != old.value("stage") for old in present)
            and any(old.is_a(str(family)) for old in present for family in new.values("benefits"))
        ]
        if not moves:
            return design
        old, new = self._random.choice(moves)
        return with_step(trial, new, instead_of=old)

    def _parent(self, algorithm: Algorithm) -> str:
        families = (family for family in algorithm.families if family != algorithm.iri)
        return min(families, key=lambda family: (self._sizes[family], family), default="")


def with_step(trial: Trial, new: Algorithm, instead_of: Algorithm | None = None) -> Design:
    """Return a candidate's design with one more step, which may take another's place."""
    assert trial.design is not None
    specs = [step.spec for step in trial.abstract.steps]
    kept = {spec.name: spec for spec in specs if spec.name in trial.design.algorithms}
    kept.pop(instead_of.name if instead_of else "", None)

    def place(spec: Algorithm) -> tuple[bool, int]:
        return not spec.is_a("Transformation"), int(spec.value("stage") or 0)

    ordered = [*kept.values(), new] if instead_of is None else [new, *kept.values()]
    names = tuple(dict.fromkeys(spec.name for spec in sorted(ordered, key=place)))
    return Design(names, tuple(s for s in trial.design.settings if s.algorithm in names))
