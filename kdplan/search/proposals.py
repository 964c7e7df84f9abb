"""Which workflow to try next: from experience, the ontology, a repair, or a variation."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import cycle, islice
from random import Random
from statistics import median
from typing import Any

from kdplan.errors import BindingError
from kdplan.execution.binding import bind, has_operator
from kdplan.execution.metrics import METRICS
from kdplan.execution.program import compile_program
from kdplan.knowledge import Algorithm
from kdplan.metalearning.history import Design
from kdplan.planning.constraints import Avoid
from kdplan.planning.task import Task
from kdplan.search.advice import Advice
from kdplan.search.diagnosis import Diagnosis, diagnose_failure, diagnose_scores, remedy
from kdplan.search.guidance import design_of, parameters_of, readable, replan
from kdplan.search.suitability import handicaps, ranked
from kdplan.search.trial import TOO_SLOW, Trial
from kdplan.search.variation import Variation, with_step
from kdplan.search.weights import BALANCED
from kdplan.workflow.dag import Workflow

FEW = 4
_DRAWS = 20  # So many of one source's offers may be refused before another is asked.


@dataclass(frozen=True)
class Request:
    """What the user asked for, and how its workflows are bound."""

    task: Task
    make_task: Callable[..., Task]
    operators: Mapping[str, str]
    parameters: Mapping[str, Any]
    prefer: str | None = None

    def suited(self, exhaust: bool) -> Iterator[Workflow]:
        """Yield workflows in the ontology's order."""
        can_run = partial(has_operator, operators=self.operators)
        return ranked(self.task, self.make_task, can_run, exhaust=exhaust)

    @cached_property
    def few(self) -> list[Workflow]:
        """The ontology's first choices, which work in different ways; one, with no model."""
        found = self.suited(exhaust=False)
        first = next(found)
        scored = compile_program(first, self.task.ontology).scored is not None
        return [first, *islice(found, (FEW - 1) * scored)]

    @cached_property
    def usable(self) -> dict[Algorithm, int]:
        """The algorithms that can run, with their handicaps on this data."""
        points, algorithms = handicaps(self.task), self.task.ontology.catalogue.algorithms
        return {a: points[a.iri] for a in algorithms if has_operator(a, self.operators)}

    def trial(self, abstract: Workflow, design: Design | None = None, origin: str = "") -> Trial:
        advised = parameters_of(design) if design else {}
        workflow = bind(abstract, self.operators, self.parameters, advised)
        unsuited = {str(kind) for step in abstract.steps for kind in step.spec.values("illSuits")}
        entails = self.task.ontology.entails
        doubtful = any(entails(given, kind) for given in abstract.inputs for kind in unsuited)
        return Trial(abstract, workflow, design, origin, doubtful)


class Proposer:
    """Proposes each workflow once. The same results lead to the same proposals.

    The `first` workflows go before any advice.
    """

    def __init__(
        self, request: Request, advice: Advice, metric: str, seed: int, first: Sequence[Workflow]
    ) -> None:
        self.request, self.advice, self._metric = request, advice, metric
        self._random = Random(seed)
        self._seen: set[Workflow] = set()
        self._asked: set[Design] = set()
        self._plans: dict[tuple[str, ...], Workflow | None] = {}
        self._diagnosed: set[tuple[str, str]] = set()
        self._urgent = deque(map(self._suited, first))
        self._doubtful: deque[Trial] = deque()
        self._others = request.suited(exhaust=True)
        self._turns = cycle([self._varied, self._unusual, self._varied])

    def propose(self, trials: Sequence[Trial]) -> Trial | None:
        """Return a new candidate, given those so far, or None if there is none left."""
        turn = next(self._turns)
        for source in (self._pressing, self._advised, turn, self._varied, self._unusual):
            for trial in source(trials):
                if trial.workflow not in self._seen and self._is_preferred(trial):
                    self._seen.add(trial.workflow)
                    return trial
        # A preference gives way if nothing meets it.
        return None if trials else self._suited(self.request.few[0])

    def opening(self, count: int) -> list[Trial]:
        """Return a few candidates, each chosen to do well where those before it do not."""
        chosen: list[Trial] = []
        while len(chosen) < count and (trial := self.propose(chosen)):
            chosen.append(trial)
        return chosen

    def quickest(self) -> Iterator[Trial]:
        """Yield sound candidates, the quickest first."""
        planned = (self._planned(design, "quickest") for design in self.advice.quickest())
        yield from (t for t in planned if t and not t.doubtful and self._is_preferred(t))
        yield from map(self._suited, self.request.few)

    def review(self, trial: Trial, baseline: dict[str, float], leads: bool) -> None:
        """Look for the cause of a failure, or of what holds the best candidate back."""
        if not trial.scores:
            self._repair(trial, diagnose_failure(trial, self.advice.features))
        elif leads or self._metric in BALANCED:
            self._repair(
                trial, diagnose_scores(trial, self._metric, baseline, self.advice.features)
            )

    def _repair(self, trial: Trial, diagnosis: Diagnosis | None) -> None:
        """Plan again for a diagnosis, unless that was done for the same learner."""
        if diagnosis is None or (diagnosis.name, trial.name) in self._diagnosed:
            return
        self._diagnosed.add((diagnosis.name, trial.name))
        assert trial.design is not None
        origin, repaired = f"repair: {diagnosis.name}", None
        if diagnosis.culprit is not None:
            problem = self.request.task.problem
            ban = Avoid(f"avoid {diagnosis.culprit.name}", frozenset([diagnosis.culprit.iri]))
            without = Task.of(replace(problem, constraints=(*problem.constraints, ban)))
            repaired = self._trial(trial.design, replan(trial.design, lambda: without), origin)
        elif cure := remedy(diagnosis, self.request.usable):
            repaired = self._planned(with_step(trial, cure), origin)
        self._urgent.extend(filter(None, [repaired]))

    def _is_preferred(self, trial: Trial) -> bool:
        if self.request.prefer != "readable" or trial.design is None:
            return True
        return readable(trial.design, self.request.task.ontology) > 0

    def _pressing(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        while self._urgent:
            yield self._urgent.popleft()

    def _advised(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        sign, name = METRICS[self._metric].sign, self._metric
        losses = {t.design: sign * t.scores[name] for t in trials if t.design and name in t.scores}
        # A candidate that is still waiting counts as middling, so that the next one differs.
        middling = median(losses.values() or [0.0])
        for tried in trials:
            if tried.design and tried.dropped != TOO_SLOW:
                failed = tried.error or tried.dropped
                losses.setdefault(tried.design, math.inf if failed else middling)
        for design in self.advice.after(losses):
            if design not in self._asked:
                self._asked.add(design)
                if (trial := self._planned(design, "experience")) and trial.doubtful:
                    self._doubtful.append(trial)
                elif trial:
                    yield trial

    def _varied(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        parents = [trial for trial in trials if trial.weight]
        for _ in range(_DRAWS if parents else 0):
            (parent,) = self._random.choices(parents, [trial.weight for trial in parents])
            if trial := self._planned(self._variation.near(parent), "variation"):
                yield trial

    @cached_property
    def _variation(self) -> Variation:
        return Variation(self.request.usable, self._random)

    def _unusual(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Yield what experience favours and the ontology doubts; then what else there is."""
        if not self._seen:
            yield from map(self._suited, self.request.few)
        while self._doubtful:
            yield self._doubtful.popleft()
        for abstract in islice(self._others, _DRAWS):
            with suppress(BindingError):
                yield self._suited(abstract)

    def _suited(self, abstract: Workflow) -> Trial:
        design = design_of(bind(abstract, self.request.operators, {}), self.request.task.ontology)
        return self.request.trial(abstract, design, "ontology")

    def _planned(self, design: Design, origin: str) -> Trial | None:
        if design.algorithms not in self._plans:
            self._plans[design.algorithms] = replan(design, lambda: self.request.task)
        return self._trial(design, self._plans[design.algorithms], origin)

    def _trial(self, design: Design, abstract: Workflow | None, origin: str) -> Trial | None:
        if abstract is None or not all(step.spec in self.request.usable for step in abstract.steps):
            return None
        try:
            return self.request.trial(abstract, design, origin)
        except BindingError:  # The user's setting for a family does not fit this member.
            return None
