"""Run the steps that candidates have in common once for each fold.

A step's key is a digest of its operator, its parameters and the keys of its inputs. A cache
serves one set of folds in one run, in which the data, the seed and the code cannot change.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pickle import PickleBuffer
from typing import Any

import cloudpickle

from kdplan.execution.interpreter import Recipe
from kdplan.execution.state import Done, State
from kdplan.operators.base import Operator, Prediction
from kdplan.operators.folds import Split
from kdplan.operators.table import Table
from kdplan.workflow.dag import GIVEN, Source

MOST_BYTES = 256 * 2**20  # In each process.


@dataclass(frozen=True)
class Shares:
    """What one candidate has in common with the others."""

    keys: tuple[str, ...]  # One for each step.
    keep: frozenset[str]  # The keys at which this candidate or a later one can start.


def find_shares(recipes: Sequence[Recipe]) -> list[Shares]:
    """Say what to keep, so that a cache holds no table that nobody will ask for."""
    seen: set[str] = set()
    found = []
    for recipe in recipes:
        keys = _keys(recipe)
        known = {position for position, key in enumerate(keys) if key in seen}
        found.append((keys, known.intersection(_tables(recipe, known))))
        seen.update(keys[position] for position in _tables(recipe, set()))
    keep, shares = frozenset[str](), []
    for keys, take in reversed(found):
        keep |= {keys[position] for position in take}
        shares.append(Shares(keys, keep))
    return shares[::-1]


def _keys(recipe: Recipe) -> tuple[str, ...]:
    keys: list[str] = []

    def name(source: Any) -> tuple[str, int]:
        return "given" if source.step == GIVEN else keys[source.step], source.port

    for step in recipe.interpreter.program.steps:
        inputs = list(map(name, step.inputs))
        content = step.operator, step.parameters, step.transforms, step.makes, inputs
        keys.append(hashlib.sha256(repr(content).encode()).hexdigest())
    examples = name(recipe.start.labelled), recipe.interpreter.context.classifies
    return tuple(hashlib.sha256(f"{key}{examples}".encode()).hexdigest() for key in keys)


def _tables(recipe: Recipe, stops: set[int]) -> list[int]:
    """Return the steps that make tables for the goal's learner, back to those in `stops`."""
    program, wanted = recipe.interpreter.program, {recipe.goal.step}
    for position in reversed(range(recipe.goal.step + 1)):
        if position in wanted and position not in stops:
            inputs = (s for s in program.steps[position].inputs if s not in recipe.start.values)
            wanted.update(s.step for s in inputs if "Model" not in program.makes(s))
    return [p for p in sorted(wanted) if program.steps[p].makes == (("Table",),)]


@dataclass(frozen=True)
class _Entry:
    train: Table
    test: Table
    steps: dict[str, tuple[Operator, float]]  # By key, those above, with their seconds.


class StepCache:
    """Prepared tables, up to `MOST_BYTES` of them.

    Folds come round in turn, so evicting the oldest entry would always evict the next one
    needed. A full cache takes no more instead, until no later candidate wants an entry.

    A search cannot know its later candidates. So a cache with a `lasting` size, in bytes, keeps
    what learners have read and lets go of nothing. Threads can share such a cache.
    """

    def __init__(self, lasting: int = 0) -> None:
        self._lasting = lasting
        self._entries: dict[tuple[int, str], tuple[_Entry, int]] = {}

    def try_split(
        self, recipe: Recipe, shares: Shares, fold: int, split: Split
    ) -> tuple[Prediction, float]:
        """Do as `recipe.try_split` does. Also return the seconds that the cache has saved."""
        if self._lasting:
            read = recipe.interpreter.program.steps[recipe.goal.step].inputs
            made = {shares.keys[source.step] for source in read if source.step != GIVEN}
            shares = replace(shares, keep=shares.keep | made)
        else:
            self._entries = {
                (f, key): held
                for (f, key), held in self._entries.items()
                if f != fold or key in shares.keep
            }
        keys, done, seconds = shares.keys, Done(), recipe.interpreter.seconds
        held = {p for p, key in enumerate(keys) if (fold, key) in self._entries}
        tables = _tables(recipe, held)
        for position in held.intersection(tables):
            entry = self._entries[fold, keys[position]][0]
            done = _with(done, position, entry, keys)
            seconds.update((p, entry.steps[k][1]) for p, k in enumerate(keys) if k in entry.steps)
        saved = sum(seconds.values())
        for position in _stops(recipe, shares, [p for p in tables if p not in held]):
            entry = _made(recipe, position, split, done, keys)
            done = _with(done, position, entry, keys)
            if keys[position] in shares.keep:
                self._offer((fold, keys[position]), entry)
        return recipe.try_split(*split, done), saved

    def _offer(self, key: tuple[int, str], entry: _Entry) -> None:
        if any(operator.predicts or operator.refits for operator, _ in entry.steps.values()):
            return  # A model refers to steps by their place in its own program.
        buffers: list[PickleBuffer] = []
        try:
            size = len(cloudpickle.dumps(entry, 5, buffer_callback=buffers.append))
        except Exception:  # What cannot be measured cannot be kept within a bound.
            return
        size += sum(memoryview(buffer).nbytes for buffer in buffers)
        taken = sum(size for _, size in self._entries.copy().values())
        if size + taken <= (self._lasting or MOST_BYTES):
            self._entries[key] = entry, size


def _stops(recipe: Recipe, shares: Shares, tables: list[int]) -> list[int]:
    """Return the steps to keep, and the forks above them, which must not run once a branch."""
    program = recipe.interpreter.program
    kept = [position for position in tables if shares.keys[position] in shares.keep]
    above = program.above(map(Source, kept))
    readers = Counter(source.step for step in program.steps for source in step.inputs)
    return [p for p in tables if p in kept or (p in above and readers[p] > 1)]


def _made(recipe: Recipe, position: int, split: Split, done: Done, keys: Sequence[str]) -> _Entry:
    source, interpreter = Source(position), recipe.interpreter
    made = recipe.prepare(source, *split, done)
    above = (p for p in interpreter.program.above([source]) if p in made.train.operators)
    steps = {keys[p]: (made.train.operators[p], interpreter.seconds.get(p, 0.0)) for p in above}
    return _Entry(made.train.values[source], made.test[source], steps)


def _with(done: Done, position: int, entry: _Entry, keys: Sequence[str]) -> Done:
    operators = {p: entry.steps[key][0] for p, key in enumerate(keys) if key in entry.steps}
    values = {**done.train.values, Source(position): _copied(entry.train)}
    return Done(
        State(values, {**done.train.operators, **operators}),
        {**done.test, Source(position): _copied(entry.test)},
    )


def _copied(table: Table) -> Table:
    """Copy the arrays, which a careless operator may write in. `lent` guards the frames."""
    arrays = {n: p for n, p in vars(table).items() if p is not None and not hasattr(p, "iloc")}
    return replace(table, **{name: part.copy() for name, part in arrays.items()})
