"""One concrete workflow on some inputs: cross-validate it, and fit it on all the examples."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from sklearn.exceptions import ConvergenceWarning

from kdplan.execution.examples import for_folds, until_labelled
from kdplan.execution.inputs import check_classes, check_sizes, schema_of, value_of
from kdplan.execution.interpreter import Interpreter, Recipe
from kdplan.execution.model import publish
from kdplan.execution.parallel.code import is_own, operators_of
from kdplan.execution.parallel.threads import limited
from kdplan.execution.program import compile_program
from kdplan.execution.state import State
from kdplan.knowledge import Described
from kdplan.operators.base import Context
from kdplan.operators.table import Table
from kdplan.workflow.dag import GIVEN, Source, Workflow

if TYPE_CHECKING:
    from kdplan.ontology.ontology import Ontology


UNCONVERGED = "A step stopped before it had fully converged."


@dataclass(frozen=True)
class Fit:
    """What fitting a workflow on all the examples gave."""

    outputs: tuple[Any, ...]
    step_seconds: tuple[float, ...]
    scores: dict[str, float]  # Those that a goal's operator measured by itself.


class Job:
    """A workflow that is ready to run. Its notes gather in `context`.

    `like` is an earlier job on the same inputs, whose examples this one shares if it can.
    """

    def __init__(
        self,
        workflow: Workflow,
        inputs: list[Described],
        ontology: "Ontology",
        context: Context,
        folds: int | None,
        like: "Job | None" = None,
    ) -> None:
        check_sizes(workflow, inputs)
        self.program = compile_program(workflow, ontology)
        self.context = replace(context, classifies=self.program.classifies, notes=[])
        self.schemas = tuple(map(schema_of, inputs))
        self.interpreter = Interpreter(self.program, self.context, folds)
        self._rows: Any = None  # Those of the final fit, if it cannot have all.
        self._makers: list[int] = []  # The steps that make the examples, if no input holds them.
        if like is not None and self._starts_as(like):
            self.start: State = like.start
            self._makers = like._makers
            self.interpreter.seconds.update(
                (position, like.interpreter.seconds[position]) for position in self.start.operators
            )
            return
        self.start = State.of([value_of(given, self.program.classifies) for given in inputs])
        if self.program.scored is not None:
            made = until_labelled(self.interpreter, self.program.scored, self.start)
            self._makers = sorted(made.operators)
            self.start = made if folds == 0 else for_folds(self.interpreter, self.start, made)
        if self.program.classifies and self.start.labelled is not None:
            check_classes(self.start.examples, self.context)

    def _starts_as(self, other: "Job") -> bool:
        """Say whether the same first steps, if any, lead to the same examples."""
        ours, theirs = self.program, other.program
        if ours.scored is None or theirs.scored is None or other.start.labelled is None:
            return False
        first = ours.above([ours.scored])[: len(other._makers)]
        same = first == other._makers and all(ours.steps[p] == theirs.steps[p] for p in first)
        return same and ours.classifies == theirs.classifies

    @property
    def has_own_code(self) -> bool:
        """Whether some operator is the user's or a plug-in's."""
        return any(map(is_own, operators_of([self.program]).values()))

    @property
    def recipe(self) -> Recipe | None:
        """The model to cross-validate, if there is one and there are examples for it."""
        if self.program.scored is None or self.start.labelled is None:
            return None
        # Folds share the cores among themselves, and their times are not those of the final fit.
        context = replace(self.context, n_jobs=1)
        interpreter = replace(self.interpreter, context=context, seconds={}, publish=self._publish)
        return Recipe(interpreter, self.program.scored, self.start)

    @property
    def evaluations(self) -> list[Source]:
        """The goals that ask for a cross-validation of the scored model."""
        made = ((g, self.program.steps[g.step]) for g in self.program.goals if g.step != GIVEN)
        wanted = "cross_validation", (self.program.scored,)
        return [goal for goal, step in made if (step.operator, step.inputs) == wanted]

    @property
    def _publish(self) -> Any:
        seed = self.context.random_state
        return partial(publish, start=self.start, schemas=self.schemas, seed=seed)

    def hurry(self, deadline: float, rows: Any = None) -> None:
        """Have the final fit stop at a deadline where it can, and perhaps use only some rows."""
        self.context = replace(self.context, deadline=deadline)
        self.interpreter = replace(self.interpreter, context=self.context)
        self._rows = rows

    def fit(self, evaluate: bool = True) -> Fit:
        """Run every step on all the examples. Unless it is to `evaluate`, those goals get None."""
        goals = [goal for goal in self.program.goals if evaluate or goal not in self.evaluations]
        start = self.start if self._rows is None else self.start.take(self._rows)
        with warnings.catch_warnings(record=True) as caught, limited(self.context.n_jobs):
            warnings.simplefilter("always", ConvergenceWarning)
            interpreter = replace(self.interpreter, publish=self._publish)
            state = interpreter.fit(goals, start)
            made = {goal: _plain(interpreter.usable(state.values[goal])) for goal in goals}
        if any(issubclass(warning.category, ConvergenceWarning) for warning in caught):
            self.context.note(UNCONVERGED)
        measured = (getattr(state.operators.get(goal.step), "scores_", {}) for goal in goals)
        return Fit(
            tuple(map(made.get, self.program.goals)),
            tuple(self.interpreter.seconds.get(i, 0.0) for i in range(len(self.program.steps))),
            next(filter(None, measured), {}),
        )


def _plain(value: Any) -> Any:
    """Return a table as a DataFrame, with the target last; a sparse one as its matrix."""
    if not isinstance(value, Table):
        return value
    if value.is_sparse:
        return value.features
    frame = value.features.copy()
    if value.target is not None:
        target = value.target if value.classes is None else value.classes[value.y]
        frame.insert(value.width, value.target.name, target, allow_duplicates=True)
    return frame
