"""The one interpreter: it fits and applies a program, step by step.

It starts from a `State`: the objects that are already known. At first those are the given
inputs; a fold is the same state with fewer examples; and a step whose outputs are known is not
run again. Any input that `HoldsExamples` can be split into folds, not only a table.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

from kdplan.errors import KdplanError, RunError
from kdplan.execution.evaluation import Evaluation, cross_validate, evaluate
from kdplan.execution.parallel.threads import limit_thread, limited
from kdplan.execution.program import Instruction, Program
from kdplan.execution.splits import Splits, make_splits, with_units
from kdplan.operators import registry
from kdplan.operators.base import Context, Operator, Prediction
from kdplan.operators.table import HoldsExamples, Table
from kdplan.operators.wrapping import Function
from kdplan.workflow.dag import GIVEN, Source

Values = Mapping[Source, Any]


@dataclass(frozen=True)
class State:
    """The objects known so far, and the fitted operators that made them."""

    values: Values
    operators: Mapping[int, Operator] = field(default_factory=dict)

    @classmethod
    def of(cls, inputs: Sequence[Any]) -> "State":
        """Return the state in which only the workflow's inputs are known."""
        return cls({Source(GIVEN, i): value for i, value in enumerate(inputs)})

    @property
    def labelled(self) -> Source | None:
        """The object that holds the examples: the first whose examples have a target."""
        holders = (
            (s, value) for s, value in self.values.items() if isinstance(value, HoldsExamples)
        )
        return next((source for source, held in holders if held.examples.target is not None), None)

    @property
    def examples(self) -> Table:
        if self.labelled is None:
            raise RunError("No table in this workflow has a target. Name one: target=...")
        return self.values[self.labelled].examples

    def with_examples(self, examples: Table) -> "State":
        """Return the state with other examples, and all else as it is."""
        source = self.labelled
        assert source is not None
        changed = self.values[source].with_examples(examples)
        return replace(self, values={**self.values, source: changed})

    def take(self, rows: Any, *, hide_target: bool = False) -> "State":
        """Return the state with only some of the examples."""
        table = self.examples
        table = replace(table, target=None, weights=None) if hide_target else table
        return self.with_examples(table.take(rows))


@dataclass(frozen=True)
class Done:
    """What some steps have already made of one fold's training and test examples."""

    train: State = field(default_factory=lambda: State({}))
    test: Values = field(default_factory=dict)


@dataclass(eq=False)
class FittedSteps:
    """A model, with the fitted steps that prepare its data."""

    program: Program
    goal: Source
    operators: dict[int, Operator]

    def predict(self, given: Values, known: Values | None = None) -> Any:
        """Apply the steps to new values, but for those whose outputs are known."""
        values = {**given, **(known or {})}
        positions = _needed(self.program, [self.goal], values, self.operators)
        for position, spent in _with_spent(self.program, positions, [self.goal]):
            step, operator = self.program.steps[position], self.operators[position]
            with _blaming(step):
                inputs = [given] if operator.refits else [values[source] for source in step.inputs]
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
        unfitted = {position: self._build(position) for position in program.above(goals, values)}
        positions = _needed(program, goals, values, unfitted)
        waves = _waves(program, positions, unfitted, together=self.context.n_jobs > 1)
        spent = dict(_with_spent(program, [p for wave in waves for p in wave], [*goals, *values]))
        notes: dict[int, list[str]] = {position: [] for position in positions}

        def fit_step(position: int, cores: int) -> Any:
            own = replace(self, context=replace(self.context, n_jobs=cores, notes=notes[position]))
            sources, operator = program.steps[position].inputs, unfitted[position]
            if operator.refits:
                return own._timed(position, operator, [Recipe(own, s, start) for s in sources])
            return own._timed(position, operator, [self.usable(values[s]) for s in sources])

        for wave in waves:
            for position, made in _side_by_side(fit_step, wave, self.context.n_jobs):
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
        needed = _needed(self.program, [goal], (), operators)
        return FittedSteps(
            self.program, goal, {position: operators[position] for position in needed}
        )

    def until_labelled(self, goal: Source, start: State) -> State:
        """Return the state from which to fit a predictive model.

        If no given input holds the examples, the first steps are run until a table does.
        """
        for position in self.program.above([goal], start.values):
            if start.labelled is not None or "Model" in self.program.makes(Source(position)):
                break
            ports = range(len(self.program.steps[position].makes))
            start = self.fit([Source(position, port) for port in ports], start)
        return start if start.labelled is None else start.with_examples(with_units(start.examples))

    def _build(self, position: int) -> Operator:
        step = self.program.steps[position]
        with _blaming(step):
            return registry.build(step.operator, dict(step.parameters), transforms=step.transforms)

    def _timed(self, position: int, operator: Operator, inputs: list[Any]) -> Any:
        step = self.program.steps[position]
        context = replace(self.context, makes=frozenset(step.makes[0] if step.makes else ()))
        began, counted = perf_counter(), sum(self.seconds.copy().values())
        with _blaming(step):
            made = operator.fit(*inputs, context=context)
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


def _needed(
    program: Program, goals: Sequence[Source], known: Any, operators: Mapping[int, Operator]
) -> list[int]:
    """Return the steps to run, leaving out those that only a refitting step reads."""
    wanted = {goal.step for goal in goals if goal not in known}
    for position in sorted(operators, reverse=True):
        if position in wanted and not operators[position].refits:
            wanted.update(s.step for s in program.steps[position].inputs if s not in known)
    return sorted(wanted - {GIVEN})


def _waves(
    program: Program, positions: list[int], operators: Mapping[int, Operator], together: bool
) -> list[list[int]]:
    """Group the steps so that each group reads only what earlier ones made."""
    if not together:
        return [[position] for position in positions]
    depth: dict[int, int] = {}
    waves: dict[tuple[int, int], list[int]] = {}
    for position in positions:
        above = (depth.get(source.step, 0) for source in program.steps[position].inputs)
        depth[position] = 1 + max(above, default=0)
        alone = position if operators[position].refits else -1  # It has waves of its own.
        waves.setdefault((depth[position], alone), []).append(position)
    return [waves[key] for key in sorted(waves)]


def _side_by_side(
    fit: Callable[[int, int], Any], wave: list[int], cores: int
) -> list[tuple[int, Any]]:
    """Fit independent steps in threads, which divide the cores among them."""
    if len(wave) == 1:
        return [(wave[0], fit(wave[0], cores))]
    share = max(1, cores // len(wave))

    def in_thread(position: int) -> tuple[int, Any]:
        with limited(share):
            return position, fit(position, share)

    with limited(cores), ThreadPoolExecutor(cores) as threads:
        return list(threads.map(in_thread, wave))


def _with_spent(
    program: Program, positions: list[int], kept: Sequence[Source]
) -> Iterator[tuple[int, list[Source]]]:
    """Yield each step with the objects that no later step reads, so that they can be freed."""
    readers = Counter(source for position in positions for source in program.steps[position].inputs)
    for position in positions:
        inputs = program.steps[position].inputs
        readers.subtract(inputs)
        yield position, [source for source in inputs if not readers[source] and source not in kept]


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
