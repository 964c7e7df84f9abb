"""Turn steps that read one kind of column into parallel branches.

The planner sees a table as one object whose kinds of column are facets. Here each step with
`kd:worksOn` gets only its own columns, and the branches meet again where a step needs them all.
Indicators, such as one-hot and TF-IDF columns, pass by the steps on numbers: scaling would give
the rarest the most weight, and fill in their zeros. Joining would hide which columns they are, so
weighting and selection wait for any later step that makes no difference to them.
"""

from typing import NamedTuple

from kdplan.expressions import KD, local_name
from kdplan.knowledge import Description
from kdplan.workflow.dag import GIVEN, Source, Step, Workflow, assemble
from kdplan.workflow.plumbing import plumbing

KINDS = ("numbers", "dates", "text", "categories")
_INDICATORS = "indicators"
_TABLE = KD + "Table"
# By operator. These selectors keep the same columns before and after these scalers.
_WEIGHTING, _SELECTORS = "class_weighting", ("variance_filter", "relevance_selector")
_SCALERS = {f"sklearn.preprocessing.{s}Scaler" for s in ("Standard", "MinMax", "MaxAbs", "Robust")}


def kinds_in(description: Description) -> tuple[str, ...]:
    """Return the kinds of column that a table may hold. Encoded columns are numbers."""
    states = {kind: set(dict(description.facets).get(KD + kind, [KD + "Raw"])) for kind in KINDS}
    encoded = any(state - {KD + "Raw", KD + "Absent"} for state in states.values())
    return tuple(k for k in KINDS if KD + "Raw" in states[k] or (k == "numbers" and encoded))


class _Branch(NamedTuple):
    kind: str  # What its columns are by now.
    source: Source | None = None  # None while they are still in the trunk.


class _Split(NamedTuple):
    """A table of the abstract workflow, as the concrete one holds it."""

    trunk: Source
    branches: tuple[_Branch, ...] = ()  # Empty if it is whole.
    kinds: tuple[str, ...] = ()  # Those in the trunk, if it has branches.
    waiting: tuple[Step, ...] = ()  # To be done once they are joined.


def with_branches(workflow: Workflow) -> Workflow:
    """Return an equivalent workflow in which columns of different kinds go side by side."""
    builder = _Builder(workflow)
    for position, step in enumerate(workflow.steps):
        builder.place(position, step)
    goals = [builder.whole(goal) for goal in workflow.goals]
    return assemble(workflow.inputs, builder.steps, goals, workflow.cost)


class _Builder:
    def __init__(self, abstract: Workflow) -> None:
        self.abstract = abstract
        self.steps: list[Step] = []
        given = (Source(GIVEN, i) for i in range(len(abstract.inputs)))
        self.held = {source: _Split(source) for source in given}

    def place(self, position: int, step: Step) -> None:
        kind = local_name(str(step.spec.value("worksOn") or ""))
        if kind in KINDS and len(step.inputs) == len(step.outputs) == 1:
            self.held[Source(position)] = self._on_branch(step, kind)
            return
        if step.operator in (_WEIGHTING, *_SELECTORS):
            split = self.held[step.inputs[0]]
            if any(branch.kind == _INDICATORS for branch in split.branches):
                self.held[Source(position)] = split._replace(waiting=(*split.waiting, step))
                return
        made = self._add(step._replace(inputs=tuple(map(self.whole, step.inputs))))
        for port in range(len(step.outputs)):
            self.held[Source(position, port)] = _Split(Source(made.step, port))

    def whole(self, source: Source) -> Source:
        split = self.held[source]
        if not split.branches:
            return split.trunk
        made = self.abstract.description(source)
        joined = self._join(split.trunk, split.branches, made)
        for step in split.waiting:
            joined = self._add_once(step._replace(inputs=(joined,), outputs=(made,)))
        return joined

    def _on_branch(self, step: Step, kind: str) -> _Split:
        split = self.held[step.inputs[0]]
        if not all(_may_overtake(step, earlier) for earlier in split.waiting):
            split = _Split(self.whole(step.inputs[0]))
        trunk, branches, kinds, waiting = split
        before = self.abstract.description(step.inputs[0])
        now = _INDICATORS if step.spec.value("makesIndicators") else "numbers"
        if not branches and kinds_in(before) == (kind,):
            made = self._add(step._replace(inputs=(trunk,)))
            alone = (_Branch(now, made),)
            return _Split(trunk, alone, (kind,)) if now == _INDICATORS else _Split(made)
        none_to_take = branches and kind == "numbers" and kind not in kinds
        if all(branch.kind != kind for branch in branches) and not none_to_take:
            # Start afresh, so that columns which an earlier branch took are not selected twice.
            trunk, kinds = self.whole(step.inputs[0]), kinds_in(before)
            branches, waiting = tuple(map(_Branch, kinds)), ()
        own = tuple(branch for branch in branches if branch.kind == kind) or (_Branch(kind),)
        columns = self._join(trunk, own, _only(kind))
        changed = tuple(sorted(set(step.outputs[0].facets) - set(before.facets)))
        made = self._add(step._replace(inputs=(columns,), outputs=(Description(_TABLE, changed),)))
        now = kind if kind in kinds_in(step.outputs[0]) and kind != "numbers" else now
        others = (branch for branch in branches if branch.kind != kind)
        return _Split(trunk, _in_order((*others, _Branch(now, made))), kinds, waiting)

    def _join(self, trunk: Source, branches: tuple[_Branch, ...], made: Description) -> Source:
        parts = tuple(branch.source or self._select(trunk, branch.kind) for branch in branches)
        return parts[0] if len(parts) == 1 else self._plumb("JoinColumns", parts, made)

    def _select(self, trunk: Source, kind: str) -> Source:
        return self._plumb("SelectColumns", (trunk,), _only(kind), (("kinds", kind),))

    def _plumb(
        self,
        name: str,
        inputs: tuple[Source, ...],
        made: Description,
        parameters: tuple[tuple[str, str], ...] = (),
    ) -> Source:
        spec = plumbing(KD + name, len(inputs))
        assert spec is not None
        return self._add_once(Step(spec, inputs, (made,), str(spec.value("operator")), parameters))

    def _add_once(self, step: Step) -> Source:
        return Source(self.steps.index(step)) if step in self.steps else self._add(step)

    def _add(self, step: Step) -> Source:
        self.steps.append(step)
        return Source(len(self.steps) - 1)


def _may_overtake(step: Step, earlier: Step) -> bool:
    if earlier.operator == _WEIGHTING:
        return step.iri.startswith(KD)  # A user's step may read the weights.
    return step.operator in _SCALERS


def _only(kind: str) -> Description:
    return Description(_TABLE, ((KD + kind, (KD + "Raw",)),))


def _in_order(branches: tuple[_Branch, ...]) -> tuple[_Branch, ...]:
    return tuple(sorted(branches, key=lambda branch: (*KINDS, _INDICATORS).index(branch.kind)))
