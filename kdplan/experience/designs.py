"""Tell the choices in a workflow from the steps that planning would supply anyway."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from kdplan.knowledge import Algorithm, Description
from kdplan.metalearning.handicaps import handicap, step_cost
from kdplan.metalearning.history import Design, Setting
from kdplan.ontology.ontology import Ontology
from kdplan.planning.problem import Problem
from kdplan.planning.repair import around, essential

# A step, as its algorithm and its parameters by keyword.
Call: TypeAlias = tuple[Algorithm, Iterable[tuple[str, Any]]]


class Designer:
    """Names workflows by their designs, alike whichever kinds of column their data had."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        algorithms = ontology.catalogue.algorithms
        self._costs = {a.iri: step_cost(a, handicap(a)) for a in algorithms}
        stable = {facet.iri for facet in ontology.catalogue.facets if facet.stable}
        self._lasting = stable - {a.value("worksOn") for a in algorithms}
        self._bare = Problem(ontology=ontology, inputs=(), goals=())
        self._known: dict[object, frozenset[str]] = {}

    def design(self, inputs: Sequence[Description], calls: Sequence[Call]) -> Design:
        """Return the design of some steps, given in runnable order and without plumbing."""
        settings = {
            Setting(algorithm.name, keyword, value)
            for algorithm, parameters in calls
            for keyword, value in parameters
            if not any(p.keyword == keyword and p.default == value for p in algorithm.parameters)
        }
        algorithms = list({algorithm.iri: algorithm for algorithm, _ in calls}.values())
        supplied = self._supplied(inputs, algorithms)
        tuned = {setting.algorithm for setting in settings}
        names = (a.name for a in algorithms if a.iri not in supplied or a.name in tuned)
        return Design(tuple(names), tuple(sorted(settings, key=lambda setting: setting[:2])))

    def _supplied(
        self, inputs: Sequence[Description], algorithms: list[Algorithm]
    ) -> frozenset[str]:
        """Return what planning adds to the learner and the optional steps, for any such data."""
        known = [a for a in algorithms if a.iri in self._bare.domain.by_iri]
        if not known or known[-1] is not algorithms[-1] or not known[-1].outputs:
            return frozenset()
        learners = essential(self._bare, known)
        core = [a for a in known if a in learners or a.values("benefits")]
        key = tuple(given.kind for given in inputs), tuple(a.iri for a in core)
        if key not in self._known:
            problem = Problem(
                ontology=self._ontology,
                inputs=tuple(map(self._unprepared, inputs)),
                goals=(known[-1].outputs[0].type,),
                costs=self._costs,
            )
            planned = around(problem, core)
            steps = frozenset(step.iri for step in planned.steps) if planned else frozenset()
            self._known[key] = steps.difference(key[1])
        return self._known[key]

    def _unprepared(self, given: Description) -> Any:
        facets = tuple(facet for facet in given.facets if facet[0] in self._lasting)
        return Description(given.kind, facets).expression
