"""APE's constraints on the sequence of steps. Some one order of a DAG must meet them all."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kdplan.expressions import Expression
from kdplan.ontology.masks import union
from kdplan.planning.constraints import Constraint, Demands, Need
from kdplan.planning.domain import Action, Family
from kdplan.planning.draft import Typed
from kdplan.workflow.dag import Source

TEMPLATES = ("ite", "itn", "depend", "next", "prev", "last")
_PLACES = {"depend": "before", "prev": "straight before", "next": "straight after"}


class Rule(NamedTuple):
    """One template, over two families of steps or over two classes of knowledge that steps read.

    ite, itn: each A is followed later by a B; by no B. depend: each A has an earlier B.
    next, prev: a B comes straight after, or straight before, each A. last: the last step is an A.
    """

    template: str
    first: Family | Expression
    second: Family | Expression


@dataclass(frozen=True)
class Ordering(Constraint):
    rules: tuple[Rule, ...]

    @cached_property
    def _masks(self) -> list[int]:
        """The rules of each template, as bits; a step's roles are masks of the same kind."""
        return [
            union(1 << i for i, r in enumerate(self.rules) if r.template == t) for t in TEMPLATES
        ]

    @cached_property
    def _on_knowledge(self) -> list[tuple[int, Expression, Expression]]:
        rules = enumerate(self.rules)
        return [(1 << i, a, b) for i, (_, a, b) in rules if not isinstance(a, frozenset)]  # type: ignore[misc]

    @cached_property
    def _roles(self) -> dict[Action, tuple[int, int]]:
        return {}

    def _step_roles(self, action: Action) -> tuple[int, int]:
        """Return the rules in which a step is the A, and those in which it is the B."""
        if action not in self._roles:
            first, second = (
                union(
                    1 << i
                    for i, f in enumerate(side)
                    if isinstance(f, frozenset) and action.is_in(f)
                )
                for side in list(zip(*self.rules, strict=True))[1:]
            )
            self._roles[action] = first, second
        return self._roles[action]

    def _read_roles(self, workflow: Typed, sources: tuple[Source, ...]) -> tuple[int, int]:
        def reads(kind: Expression) -> bool:
            return any(workflow.state(s).meets(workflow.logic.clauses(kind)) for s in sources)

        rules = self._on_knowledge
        return union(bit for bit, a, _ in rules if reads(a)), union(
            bit for bit, _, b in rules if reads(b)
        )

    def holds(self, workflow: Typed) -> bool:
        draft = workflow.draft
        roles = [self._roles.get(action) or self._step_roles(action) for action in draft.actions]
        goal_a = goal_b = 0
        if self._on_knowledge:
            reads = [self._read_roles(workflow, sources) for sources in draft.wiring]
            roles = [(a | c, b | d) for (a, b), (c, d) in zip(roles, reads, strict=True)]
            goal_a, goal_b = self._read_roles(workflow, draft.goals)  # Goals are read last.
        ite, itn, depend, next_, prev, last = self._masks
        ancestors, everything = draft.ancestors(), (1 << len(roles)) - 1
        failed: set[tuple[int, int]] = set()

        def extends(placed: int, before_a: int, before_b: int, earlier: int) -> bool:
            if placed == everything:
                return not (before_a & next_ or last & ~before_a or goal_a & ite)
            waiting = [i for i in range(len(roles)) if not placed >> i & 1]
            for i in waiting:
                a, b = roles[i]
                if ancestors[i] & ~placed or (placed, i) in failed:
                    continue
                later = goal_b
                for j in waiting if a & (ite | itn) else ():
                    later |= roles[j][1] if j != i else 0
                broken = itn & later | ite & ~later | depend & ~earlier | prev & ~before_b
                if not (a & broken or before_a & next_ & ~b):
                    if extends(placed | 1 << i, a, b, earlier | b):
                        return True
                    failed.add((placed, i))
            return False

        return extends(0, 0, 0, 0)

    def demand(self, demands: Demands) -> None:
        for template, first, second in self.rules:
            if not isinstance(first, frozenset) or not isinstance(second, frozenset):
                demands.tested += [first, second]  # type: ignore[list-item]
            elif template == "itn":
                demands.never_upstream.append((first, second))
                demands.never_before.append((first, second))
            elif template == "last":
                demands.needs.append(Need(first))
            else:
                demands.needs.append(Need(second, trigger=first, stands=_PLACES.get(template, "")))
