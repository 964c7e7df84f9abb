"""Which workflow to try next: from experience, the ontology, a repair, or a variation."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice
from random import Random
from statistics import median

from kdplan.errors import BindingError
from kdplan.execution.binding import bind
from kdplan.execution.metrics import METRICS
from kdplan.metalearning.history import Design
from kdplan.planning.constraints import Avoid
from kdplan.search.advice import Advice
from kdplan.search.diagnosis import Diagnosis, diagnose_failure, diagnose_scores, remedy
from kdplan.search.guidance import design_of, readable, repaired
from kdplan.search.request import Request
from kdplan.search.trial import TOO_SLOW, Trial
from kdplan.search.variation import Variation, with_step
from kdplan.search.weights import BALANCED
from kdplan.workflow.dag import Workflow

_DRAWS = 20  # So many of one source's offers may be refused before another is asked.


class Proposer:
    """Proposes each workflow once. The same results lead to the same proposals.

    The `first` workflows go before any advice.
    """

    def __init__(
        self, request: Request, advice: Advice, metric: str, first: Sequence[Workflow]
    ) -> None:
        self._request, self._advice, self._metric = request, advice, metric
        self._problem, self._usable = request.suitability.problem, request.suitability.usable
        self._random = Random(int(request.options.random_state))
        self._seen: set[Workflow] = set()
        self._unasked = set(advice.history.losses.columns)
        self._plans: dict[tuple[str, ...], Workflow | None] = {}
        self._diagnosed: set[tuple[str, str]] = set()
        self._urgent = deque(map(self._suited, first))
        self._doubtful: deque[Trial] = deque()
        self._others = request.suitability.ranked(exhaust=True)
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
        return None if trials else self._suited(self._request.few[0])

    def opening(self, count: int) -> list[Trial]:
        """Return a few candidates, each chosen to do well where those before it do not."""
        chosen: list[Trial] = []
        while len(chosen) < count and (trial := self.propose(chosen)):
            chosen.append(trial)
        return chosen

    def quickest(self) -> Iterator[Trial]:
        """Yield sound candidates, the quickest first."""
        planned = (self._planned(design, "quickest") for design in self._advice.quickest())
        yield from (t for t in planned if t and not t.doubtful and self._is_preferred(t))
        yield from map(self._suited, self._request.few)

    def review(self, trial: Trial, baseline: dict[str, float], leads: bool) -> None:
        """Look for the cause of a failure, or of what holds the best candidate back."""
        if not trial.scores:
            self._repair(trial, diagnose_failure(trial, self._advice.features))
        elif leads or self._metric in BALANCED:
            self._repair(
                trial, diagnose_scores(trial, self._metric, baseline, self._advice.features)
            )

    def _repair(self, trial: Trial, diagnosis: Diagnosis | None) -> None:
        """Plan again for a diagnosis, unless that was done for the same learner."""
        if diagnosis is None or (diagnosis.name, trial.name) in self._diagnosed:
            return
        self._diagnosed.add((diagnosis.name, trial.name))
        assert trial.design is not None
        origin, mended = f"repair: {diagnosis.name}", None
        if diagnosis.culprit is not None:
            ban = Avoid(f"avoid {diagnosis.culprit.name}", frozenset([diagnosis.culprit.iri]))
            without = replace(self._problem, constraints=(*self._problem.constraints, ban))
            mended = self._trial(trial.design, repaired(trial.design, without), origin)
        elif cure := remedy(diagnosis, self._usable):
            mended = self._planned(with_step(trial, cure), origin)
        self._urgent.extend(filter(None, [mended]))

    def _is_preferred(self, trial: Trial) -> bool:
        if self._request.options.prefer != "readable" or trial.design is None:
            return True
        return readable(trial.design, self._problem.ontology) > 0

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
        for design in self._advice.after(losses) if self._unasked.difference(losses) else ():
            if design in self._unasked:
                self._unasked.remove(design)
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
        return Variation(self._usable, self._random)

    def _unusual(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Yield what experience favours and the ontology doubts; then what else there is."""
        if not self._seen:
            yield from map(self._suited, self._request.few)
        while self._doubtful:
            yield self._doubtful.popleft()
        for abstract in islice(self._others, _DRAWS):
            with suppress(BindingError):
                yield self._suited(abstract)

    def _suited(self, abstract: Workflow) -> Trial:
        plain = bind(abstract, self._request.options.operators, {})
        return self._request.trial(abstract, design_of(plain, self._problem.ontology), "ontology")

    def _planned(self, design: Design, origin: str) -> Trial | None:
        if design.algorithms not in self._plans:
            self._plans[design.algorithms] = repaired(design, self._problem)
        return self._trial(design, self._plans[design.algorithms], origin)

    def _trial(self, design: Design, abstract: Workflow | None, origin: str) -> Trial | None:
        if abstract is None or not all(step.spec in self._usable for step in abstract.steps):
            return None
        try:
            return self._request.trial(abstract, design, origin)
        except BindingError:  # The user's setting for a family does not fit this member.
            return None
