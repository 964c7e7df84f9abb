"""The one interpreter: from a `State`, it fits and applies a program, step by step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

from kdplan.errors import KdplanError, RunError
from kdplan.execution.evaluation import Evaluation, cross_validate, evaluate
from kdplan.execution.parallel.threads import limit_thread
from kdplan.execution.program import Instruction, Program
from kdplan.execution.schedule import in_waves, needed_steps, side_by_side, with_spent
from kdplan.execution.splits import Splits, make_splits
from kdplan.execution.state import Done, State, Values, lent
from kdplan.operators import registry
from kdplan.operators.base import Context, Operator, Prediction
from kdplan.operators.table import Table
from kdplan.operators.wrapping import Function
from kdplan.workflow.dag import Source


@dataclass(eq=False)
class FittedSteps:
    """A model, with the fitted steps that prepare its data."""

    program: Program
    goal: Source
    operators: dict[int, Operator]

    def predict(self, given: Values, known: Values | None = None) -> Any:
        """Apply the steps to new values, but for those whose outputs are known."""
        values = {**given, **(known or {})}
        positions = needed_steps(self.program, [self.goal], values, self.operators)
        for position, spent in with_spent(self.program, positions, [self.goal]):
            step, operator = self.program.steps[position], self.operators[position]
            with _blaming(step):
                inputs = [given] if operator.refits else [lent(values[s]) for s in step.inputs]
                values.update(_outputs(position, step, operator.apply(*inputs)))
            for source in spent:
                values.pop(source, None)
        return values[self.goal]


@dataclass(frozen=True)
class Interpreter:
    """Fits a program in some context."""

    program: Program
    context: Context
    folds: int | None = None  # For the steps that cross-validate a model.
    # Turns a fitted model into what goals and ordinary operators get.
    publish: Callable[[FittedSteps], Any] | None = None
    seconds: dict[int, float] = field(default_factory=dict)  # Spent in each step so far.

    def fit(self, goals: Sequence[Source], start: State, known: State | None = None) -> State:
        """Fit the steps that lead to the goals, and keep no values but theirs and the start's.

        `known` holds what some steps have already made from this start.
        """
        program, known = self.program, known or State({})
        values, operators = {**start.values, **known.values}, {**start.operators, **known.operators}
        unfitted = {position: self.build(position) for position in program.above(goals, values)}
        positions = needed_steps(program, goals, values, unfitted)
        waves = in_waves(program, positions, unfitted, together=self.context.n_jobs > 1)
        spent = dict(with_spent(program, [p for wave in waves for p in wave], [*goals, *values]))
        notes: dict[int, list[str]] = {position: [] for position in positions}

        def fit_step(position: int, cores: int) -> Any:
            own = replace(self, context=replace(self.context, n_jobs=cores, notes=notes[position]))
            sources, operator = program.steps[position].inputs, unfitted[position]
            if operator.refits:
                return own._timed(position, operator, [Recipe(own, s, start) for s in sources])
            inputs = [self.usable(values[source]) for source in sources]
            made = own._timed(position, operator, inputs)
            if isinstance(made, Table) and not any(map(_is_labelled, inputs)):
                return start.aligned(Source(position), made)
            return made

        for wave in waves:
            for position, made in side_by_side(fit_step, wave, self.context.n_jobs):
                operators[position] = unfitted[position]
                if operators[position].predicts:
                    made = self.model(Source(position), operators)
                values.update(_outputs(position, program.steps[position], made))
                for source in spent[position]:
                    values.pop(source, None)
        for note in (note for position in positions for note in notes[position]):
            self.context.note(note)
        return State(values, operators)

    def usable(self, value: Any) -> Any:
        """Return a value as users and their operators expect it."""
        return self.publish(value) if self.publish and isinstance(value, FittedSteps) else value

    def model(self, goal: Source, operators: Mapping[int, Operator]) -> FittedSteps:
        """Return the model that some fitted operators make."""
        needed = needed_steps(self.program, [goal], (), operators)
        return FittedSteps(
            self.program, goal, {position: operators[position] for position in needed}
        )

    def build(self, position: int) -> Operator:
        """Return a step's operator, not yet fitted."""
        step = self.program.steps[position]
        with _blaming(step):
            return registry.build(step.operator, dict(step.parameters), transforms=step.transforms)

    def _timed(self, position: int, operator: Operator, inputs: list[Any]) -> Any:
        step = self.program.steps[position]
        context = replace(self.context, makes=frozenset(step.makes[0] if step.makes else ()))
        began, counted = perf_counter(), sum(self.seconds.copy().values())
        with _blaming(step):
            made = operator.fit(*map(lent, inputs), context=context)
            if isinstance(operator, Function) and self.program.feeds_a_model(position):
                operator.check_row_wise(inputs)
        own = perf_counter() - began
        if operator.refits:  # The time of refitted steps is counted where it was spent.
            own = max(0.0, own + counted - sum(self.seconds.copy().values()))
        self.seconds[position] = self.seconds.get(position, 0.0) + own
        return made


@dataclass(frozen=True)
class Recipe:
    """The steps above a model, ready to be fitted on any of the examples."""

    interpreter: Interpreter
    goal: Source
    start: State

    @property
    def examples(self) -> Table:
        return self.start.examples

    def fit(self, rows: Any = None, cores: int | None = None) -> FittedSteps:
        """Fit afresh on the examples at these positions, or on all of them.

        A caller that fits several recipes in threads gives each its share of the `cores`.
        """
        start, interpreter = self.start if rows is None else self.start.take(rows), self.interpreter
        if cores is not None:
            interpreter = replace(interpreter, context=replace(interpreter.context, n_jobs=cores))
            limit_thread(cores)
        return interpreter.model(self.goal, interpreter.fit([self.goal], start).operators)

    def until(self, deadline: float) -> "Recipe":
        """Return the same recipe, whose steps stop at a deadline if they can."""
        context = replace(self.interpreter.context, deadline=deadline)
        return replace(self, interpreter=replace(self.interpreter, context=context))

    def prepare(self, source: Source, train: Any, test: Any, done: Done) -> Done:
        """Take one split as far as some object on the way to the model."""
        fitted = self._quiet.fit([source], self.start.take(train), done.train)
        steps = self.interpreter.model(source, fitted.operators)
        tested = steps.predict(self.start.take(test, hide_target=True).values, done.test)
        return Done(fitted, {source: tested})

    @property
    def _quiet(self) -> Interpreter:
        return replace(self.interpreter, context=replace(self.interpreter.context, notes=[]))

    def try_split(self, train: Any, test: Any, done: Done | None = None) -> Prediction:
        """Fit on some examples, and predict others without their target."""
        done = done or Done()
        ready = done.test.keys() >= set(self.interpreter.program.steps[self.goal.step].inputs)

        def start(rows: Any, hide_target: bool = False) -> State:
            return State({}) if ready else self.start.take(rows, hide_target=hide_target)

        fitted = self._quiet.fit([self.goal], start(train), done.train).operators
        operators = {**self.start.operators, **fitted}
        model = self.interpreter.model(self.goal, operators)
        if not model.operators[self.goal.step].predicts:
            raise RunError(
                f"{model.program.steps[self.goal.step].label} makes nothing that can predict. "
                "Its operator must return a fitted object with a predict method."
            )
        return model.predict(start(test, hide_target=True).values, done.test)

    def splits(self) -> Splits:
        """Return the folds that suit the examples."""
        return make_splits(self.examples, self.interpreter.folds, self.interpreter.context)

    def held_out(self) -> tuple[Any, Prediction]:
        """Cross-validate, and return the positions of the tested examples and the predictions."""
        splits = self.splits()
        return splits.rows, cross_validate(self.try_split, splits)

    def evaluate(self) -> Evaluation:
        """Cross-validate, and score the predictions beside a constant guess."""
        splits = self.splits()
        classes = "Classifier" in self.interpreter.program.makes(self.goal)
        return evaluate(self.examples, classes, splits, cross_validate(self.try_split, splits))


def _is_labelled(value: Any) -> bool:
    return isinstance(value, Table) and value.target is not None


def _outputs(position: int, step: Instruction, made: Any) -> dict[Source, Any]:
    count = len(step.makes)
    if count > 1 and (not isinstance(made, tuple | list) or len(made) != count):
        raise RunError(
            f"{step.label} has {count} outputs, so its operator must return a tuple of {count}."
        )
    each = made if count > 1 else [made]
    return {Source(position, port): value for port, value in enumerate(each)}


@contextmanager
def _blaming(step: Instruction) -> Iterator[None]:
    try:
        yield
    except KdplanError:
        raise
    except Exception as error:
        raise RunError(f"{step.label} failed with {type(error).__name__}: {error}") from error
