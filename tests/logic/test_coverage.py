"""Coverage, derived facts and features, against SWI-Prolog on random databases."""

from random import Random

import networkx as nx
import numpy as np
import pytest

import kdplan
from kdplan.data.logic.index import Index, Relation
from kdplan.data.logic.terms import Term, variables
from kdplan.operators.logic import features, refinement, subsumption
from kdplan.operators.logic.coverage import coverage, roots_of, variable
from kdplan.operators.patterns import bitsets

NODES = [f"n{i}" for i in range(14)]
DECLARATIONS = """
:- op(200, fy, #).
:- table reach/2.
modeh(1, goal(+node, #label)).
modeb(*, edge(+node, -node)).    modeb(*, link(+node, -part)).  modeb(*, reach(+node, #node)).
modeb(*, holds(+node, -part, #colour)).  modeb(*, touches(+part, +part)).
modeb(1, red(+node)).  modeb(1, warm(+node)).
modeb(1, weight(+node, -number)).  modeb(1, >=(+number, #number)).
modeb(1, \\==(+part, #part)).
warm(X) :- red(X).
warm(X) :- weight(X, W), W > 7.
link(X, Y) :- holds(X, Y, _).
reach(X, Y) :- edge(X, Y), X \\== Y.
reach(X, Z) :- reach(X, Y), edge(Y, Z).
"""
KINDS = {"edge": "nn", "reach": "nn", "holds": "nnc", "touches": "nn", "red": "n", "warm": "n"}


def database(random):
    def node():
        return random.choice(NODES)

    lines = [f"edge({node()}, {node()})." for _ in range(22)]
    lines += [f"holds({node()}, {node()}, {random.choice('ab')})." for _ in range(25)]
    lines += [f"touches({node()}, {node()})." for _ in range(25)]
    lines += [f"red({node()})." for _ in range(5)]
    lines += [f"weight({node()}, {random.choice([1, 1.0, 2.5, 6, 9])})." for _ in range(15)]
    lines += [f"goal({name}, {i % 2})." for i, name in enumerate(NODES)]
    return DECLARATIONS + "\n".join(lines)


def random_body(random):
    """Variables are drawn from a few, so cycles and repeated arguments are common."""
    few = [*map(variable, range(4)), *map(variable, range(4)), random.choice([*NODES, "unseen"])]
    body = [
        Term(name, tuple(random.choice(few if kind == "n" else "ab") for kind in KINDS[name]))
        for name in random.choices(list(KINDS), k=random.randint(1, 5))
    ]
    if random.random() < 0.4:
        number = variable(9)
        body.append(Term("weight", (random.choice(few), random.choice([number, number, 1.0]))))
        if number in body[-1].args:
            body.append(Term(random.choice([">=", "=<", "<", ">"]), (number, 2.5)))
    if random.random() < 0.3 and (known := variables(body)):
        body.append(Term("\\==", (random.choice(known), random.choice([*known, "n1", 1]))))
    return tuple(body)


def covered_in_prolog(prolog, program, bodies):
    def text(literal):
        return f"{literal.name}({', '.join(str(getattr(a, 'name', a)) for a in literal.args)})"

    clauses = [f"q({i}, A) :- {', '.join(map(text, body))}." for i, body in enumerate(bodies)]
    goal = (
        f"forall(between(0, {len(bodies) - 1}, I), "
        "(forall(goal(A, _), (q(I, A) -> write(1) ; write(0))), nl))"
    )
    lines = prolog("\n".join([":- style_check(-singleton).", program, *clauses]), goal)
    return np.array([list(line) for line in lines]) == "1"


@pytest.mark.parametrize("seed", range(8))
def test_joins_and_constraint_search_cover_what_prolog_proves(seed, prolog, write):
    random = Random(seed)
    program = database(random)
    theory, bodies = (
        kdplan.read(write("data.pl", program)),
        [random_body(random) for _ in range(80)],
    )
    expected = covered_in_prolog(prolog, program, bodies)
    assert 0.1 < expected.mean() < 0.9
    roots = roots_of(theory)
    assert (coverage(theory.index, roots, bodies) == expected).all()
    assert (coverage(theory.index, roots, bodies, limit=0) == expected).all()
    hasty = subsumption.Solver(theory.index, first_cutoff=1)
    restarted = [[hasty.holds(b, {variable(0): root}) for root in roots[:, 0]] for b in bodies]
    assert (restarted == expected).all()


def test_bodies_that_begin_alike_cover_what_prolog_proves(prolog, write):
    random = Random(0)
    program, first = database(random), variable(0)
    starts = [(Term("weight", (first, number)),) for number in (1, 1.0)]
    starts += [random_body(random)[:2] for _ in range(10)]
    bodies = [random.choice(starts) + random_body(random)[:size] for size in [0, 1] * 60]
    theory = kdplan.read(write("data.pl", program))
    expected = covered_in_prolog(prolog, program, bodies)
    for limit in (None, 20):
        assert (coverage(theory.index, roots_of(theory), bodies, limit=limit) == expected).all()


def test_keys_far_apart_join_as_those_close_together():
    for step in (1, 10**6):
        relation = Relation(np.array([[3, 0], [1, 1], [3, 2]]) * step)
        left, right = relation.join((0,), np.arange(6)[:, None] * step, limit=9)
        assert (left.tolist(), right.tolist()) == ([1, 3, 3], [1, 0, 2])


def test_a_search_is_shared_only_for_the_same_examples_and_labels(write):
    def bodies(theory, labels):
        return features.build_features(theory, labels, max_literals=2, limit=9, note=len).bodies

    path, labels = write("data.pl", database(Random(0))), np.arange(10) % 2
    theory, seen = kdplan.read(path), []
    for rows, own in [
        (range(10), labels),
        (range(4, 14), labels),
        (range(10), np.sort(labels)),
    ] * 2:
        seen.append(bodies(theory.take(rows), own))
        assert seen[-1] == bodies(kdplan.read(path).take(rows), own)
    assert len(set(map(tuple, seen))) == 3


@pytest.mark.parametrize("seed", range(3))
def test_built_features_are_distinct_and_cover_what_prolog_proves(seed, prolog, write):
    program = database(Random(seed))
    theory, labels, notes = kdplan.read(write("data.pl", program)), np.arange(14) % 2, []
    found = features.build_features(theory, labels, max_literals=3, limit=30, note=notes.append)
    covered = bitsets.unpack(found.bits, 14)
    assert (covered == covered_in_prolog(prolog, program, found.bodies)).all()
    assert len(np.unique(covered, axis=0)) == 30
    assert "the 30 that best tell the classes apart are kept" in notes[0]
    assert any(literal.name == "touches" for body in found.bodies for literal in body)
    for body in found.bodies:
        red, warm = ({part.args for part in body if part.name == name} for name in ("red", "warm"))
        assert not red & warm
        assert sum(not literal.compares for literal in body) <= 3


@pytest.mark.parametrize(
    ("limit", "advice"), [("MAX_WORK", "steps"), ("MAX_BINDINGS", "solutions")]
)
def test_the_search_stops_at_its_limits_with_a_note(limit, advice, write, monkeypatch):
    monkeypatch.setattr(refinement, limit, 30)
    theory, notes = kdplan.read(write("data.pl", database(Random(0)))), []
    labels = np.arange(14) % 2
    assert features.build_features(
        theory, labels, max_literals=3, limit=999, note=notes.append
    ).bodies
    assert any(f"30 {advice}" in note for note in notes)


def test_a_clause_that_stays_undecided_is_refused(monkeypatch):
    monkeypatch.setattr(subsumption, "MAX_STEPS", 400)
    index = Index({("differ", 2): [(a, b) for a in range(7) for b in range(7) if a != b]})
    pigeons = [Term("differ", (variable(a), variable(b))) for a in range(8) for b in range(a)]
    with pytest.raises(kdplan.LimitError, match="undecided"):
        subsumption.Solver(index).holds(pigeons, {})


@pytest.mark.parametrize("step", ["link(X, Y), path(Y, Z)", "path(X, Y), path(Y, Z)"])
@pytest.mark.parametrize("seed", range(3))
def test_recursive_rules_derive_the_transitive_closure(step, seed, write):
    graph = nx.gnm_random_graph(60, 20, seed, directed=True)
    nx.add_path(graph, range(30))
    rules = f"path(X, Z) :- {step}. path(X, Y) :- link(X, Y). "
    links = "".join(f"link({a}, {b}). " for a, b in graph.edges)
    program = f":- modeb(*, path(+n, -n)). t(0, a). t(1, b). {rules}"
    index = kdplan.read(write("data.pl", program + links), target="t").index
    derived = [tuple(index.constants[c] for c in row) for row in index.relations["path", 2].rows]
    assert sorted(derived) == sorted(nx.transitive_closure(graph).edges)
