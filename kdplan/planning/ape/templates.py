"""APE's constraint templates, as constraints of the task model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from kdplan.errors import TaskError, suggest
from kdplan.expressions import Expression, local_name
from kdplan.planning.ape.ordering import Ordering, Rule
from kdplan.planning.constraints import Avoid, Constraint, Demands, Feeds, Need, Use, UseKnowledge
from kdplan.planning.domain import Family
from kdplan.planning.draft import Typed
from kdplan.shapes import listed
from kdplan.workflow.dag import GIVEN

# The parameters of each template: m for a family of tools, t for a data type.
_SIGNATURES = {
    **dict.fromkeys(["use_m", "nuse_m", "last_m", "not_repeat_op", "unique_inputs"], "m"),
    **dict.fromkeys(["ite_m", "itn_m", "depend_m", "next_m", "prev_m"], "mm"),
    **dict.fromkeys(["connected_op", "not_connected_op"], "mm"),
    **dict.fromkeys(["use_t", "nuse_t"], "t"),
    **dict.fromkeys(["use_ite_t", "use_itn_t"], "tt"),
    **dict.fromkeys(["operationInput", "operationOutput"], "mt"),
}
_SPELLINGS = {"operation_input": "operationInput", "operation_output": "operationOutput"}


@dataclass(frozen=True)
class Handles(Constraint):
    """Some step of a family reads, or makes, knowledge of a class."""

    family: Family
    kind: Expression
    makes: bool

    def holds(self, workflow: Typed) -> bool:
        clauses = workflow.logic.clauses(self.kind)
        return any(
            state.meets(clauses)
            for i in workflow.draft.steps_in(self.family)
            for state in (
                workflow.states[i] if self.makes else map(workflow.state, workflow.draft.wiring[i])
            )
        )

    def demand(self, demands: Demands) -> None:
        demands.tested.append(self.kind)
        demands.needs.append(Need(self.family))


@dataclass(frozen=True)
class NoRepeat(Constraint):
    family: Family

    def holds(self, workflow: Typed) -> bool:
        actions = [action for action in workflow.draft.actions if action.is_in(self.family)]
        return len(set(actions)) == len(actions)

    def demand(self, demands: Demands) -> None:
        demands.once.append(self.family)


@dataclass(frozen=True)
class DistinctInputs(Constraint):
    family: Family

    def holds(self, workflow: Typed) -> bool:
        wiring = workflow.draft.wiring
        return all(
            len(set(wiring[i])) == len(wiring[i]) for i in workflow.draft.steps_in(self.family)
        )

    def demand(self, demands: Demands) -> None:
        demands.distinct.append(self.family)


@dataclass(frozen=True)
class UseOutputs(Constraint):
    """All, one or none of each step's outputs must be used, and no goal is a given input."""

    how_many: str

    def holds(self, workflow: Typed) -> bool:
        draft = workflow.draft
        if self.how_many == "all":
            made = sum([len(action.spec.outputs) for action in draft.actions])
            if sum([step != GIVEN for step, _ in workflow.read]) < made:
                return False
        return all(goal.step != GIVEN for goal in draft.goals)

    def demand(self, demands: Demands) -> None:
        demands.outputs, demands.fresh_goals = self.how_many, True


def translate(
    entries: list[dict[str, Any]],
    tools: Callable[[dict[str, Any]], Family],
    data: Callable[[dict[str, Any]], Expression],
) -> Iterator[Constraint]:
    """Yield the constraints that a constraints file states."""
    rules, labels = [], []
    for entry in entries:
        name = _SPELLINGS.get(entry["constraintid"], entry["constraintid"])
        if name == "SLTLx":
            raise TaskError(
                f"SLTLx formulas are not supported: {str(entry.get('formula', ''))[:200]!r}. "
                "State the constraint with APE's templates."
            )
        if name not in _SIGNATURES:
            hint = suggest(name, _SIGNATURES) or f" Use one of: {', '.join(_SIGNATURES)}."
            raise TaskError(f"The constraint template {name!r} is not supported.{hint}")
        stated = listed(entry.get("parameters"))
        if len(stated) != len(_SIGNATURES[name]):
            raise TaskError(f"{name} takes {len(_SIGNATURES[name])} parameters, not {len(stated)}.")
        values: list[Any] = [
            (tools if sort == "m" else data)(p)
            for sort, p in zip(_SIGNATURES[name], stated, strict=True)
        ]
        words = (
            " or ".join(local_name(n) for names in p.values() for n in listed(names))
            for p in stated
        )
        label = f"{name}({', '.join(words)})"
        match name:
            case "use_m" | "nuse_m":
                yield (Use if name == "use_m" else Avoid)(label, values[0])
            case "use_t" | "nuse_t":
                yield UseKnowledge(label, values[0], negated=name == "nuse_t")
            case "connected_op" | "not_connected_op":
                yield Feeds(label, values[0], values[1], negated=name != "connected_op")
            case "operationInput" | "operationOutput":
                yield Handles(label, values[0], values[1], makes=name == "operationOutput")
            case "not_repeat_op" | "unique_inputs":
                yield (NoRepeat if name == "not_repeat_op" else DistinctInputs)(label, values[0])
            case _:
                rules.append(Rule(name.split("_")[-2], values[0], values[-1]))
                labels.append(label)
    if rules:
        yield Ordering(", ".join(labels), tuple(rules))
