"""A concrete workflow with the ontology left out: all that the interpreter needs.

A program is small, hashable and picklable, so it can be stored, sent away, or key a cache.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from kdplan.expressions import KD
from kdplan.knowledge import Description, Value
from kdplan.workflow.dag import GIVEN, Source, Workflow

if TYPE_CHECKING:
    from kdplan.ontology.ontology import Ontology

_ROLES = ("Table", "Model", "Classifier", "Regressor", "Clustering", "OutlierDetector")
PREDICTIVE = frozenset({"Classifier", "Regressor"})


@dataclass(frozen=True)
class Instruction:
    """One step."""

    label: str
    operator: str
    parameters: tuple[tuple[str, Value | None], ...]
    inputs: tuple[Source, ...]
    makes: tuple[tuple[str, ...], ...]  # For each output, the roles that it falls under.
    transforms: bool


@dataclass(frozen=True, repr=False)
class Program:
    """The steps, in the order of the workflow's."""

    steps: tuple[Instruction, ...]
    goals: tuple[Source, ...]

    def __repr__(self) -> str:
        return f"Program({', '.join(step.label for step in self.steps)})"

    def makes(self, source: Source) -> frozenset[str]:
        """Return the roles of an object that a step makes."""
        return frozenset(() if source.step == GIVEN else self.steps[source.step].makes[source.port])

    @property
    def classifies(self) -> bool:
        """Whether the target is read as classes."""
        return any("Classifier" in roles for step in self.steps for roles in step.makes)

    def above(self, sources: Iterable[Source], stop: Collection[Source] = ()) -> list[int]:
        """Return, in order, the steps that lead to some objects from those in `stop`."""
        wanted = {source.step for source in sources if source not in stop}
        for position in reversed(range(len(self.steps))):
            if position in wanted:
                wanted.update(s.step for s in self.steps[position].inputs if s not in stop)
        return sorted(wanted - {GIVEN})

    def feeds_a_model(self, position: int) -> bool:
        """Whether a step prepares data for a model, and so will be applied to new data."""
        made = map(Source, range(position + 1, len(self.steps)))
        models = (s for s in made if self.steps[s.step].makes and "Model" in self.makes(s))
        return position in self.above(models)

    @property
    def scored(self) -> Source | None:
        """The model that scores are about: the first that is a goal, or else the last made."""
        made = (Source(position) for position in reversed(range(len(self.steps))))
        models = (source for source in (*self.goals, *made) if self.makes(source) & PREDICTIVE)
        return next(models, None)

    @property
    def role(self) -> str:
        """What the scored model is, a Classifier or a Regressor; "" if there is none."""
        return min(self.makes(self.scored) & PREDICTIVE) if self.scored else ""


@lru_cache(256)  # The candidates of a search make much the same objects.
def _roles(description: Description, ontology: "Ontology") -> tuple[str, ...]:
    return tuple(role for role in _ROLES if ontology.entails(description, KD + role))


def compile_program(workflow: Workflow, ontology: "Ontology") -> Program:
    """Return the program of a concrete workflow."""
    steps = (
        Instruction(
            step.algorithm,
            step.operator,
            step.parameters,
            step.inputs,
            tuple(_roles(made, ontology) for made in step.outputs),
            step.spec.is_a("Transformation"),
        )
        for step in workflow.steps
    )
    return Program(tuple(steps), workflow.goals)
