import pytest

import kdplan
from kdplan.data.logic import datalog
from kdplan.data.logic.syntax import parse
from kdplan.data.logic.terms import Term

BACKGROUND = """\
:- modeh(1, fast(+car)).
:- modeb(1, red(+car)).
red(a). red(b). blue(c). blue(d).
"""


@pytest.fixture
def problem(write):
    def save(extra="", positives="fast(a). fast(b).", negatives="fast(c). fast(d)."):
        write("cars.f", positives), write("cars.n", negatives)
        return write("cars.b", BACKGROUND + extra)

    return save


def test_terms_are_read_as_prolog_reads_them(prolog):
    text = r"""t('it''s', 'a\x41\\n', 0'a, 0x1F, -3, 1.5e3, - 1, 1-2-3, a^b^c, 2*(3+4), /* . */
        \+ a, [], [x, 'Y'], f(:-, -), café, (a :- b, c ; d), 'a.% b').% end"""

    def shape(term):
        if not isinstance(term, Term):
            return repr(term) if not isinstance(term, str) else str([ord(c) for c in term])
        args = ",".join(map(shape, term.args))
        return f"[{args}]" if term.name == "[]" else f"{shape(term.name)}({args})"

    printer = """
        s(T) :- number(T), !, write(T).
        s(T) :- is_list(T), !, write('['), all(T), write(']').
        s(T) :- atom(T), !, atom_codes(T, C), write(C).
        s(T) :- T =.. [N|A], s(N), write('('), all(A), write(')').
        all([]). all([A]) :- !, s(A). all([A|B]) :- s(A), write(','), all(B)."""
    ((_, term),) = parse(text, "t.pl")
    program = f":- encoding(utf8).\n{text}\n{printer}"
    expected = prolog(program, "functor(T, t, 17), call(T), s(T)")
    assert [shape(term).replace(" ", "")] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("red(e)\n\nred(f).", "line 4: .*full stop"),
        ("\nred(e, ).", "line 5: .*Expected a term"),
        ("red('e).", "line 4: .*quote that is never closed"),
        ("/* red(e).", "line 4: .*comment that is never closed"),
        ("red(e", "line 4: .*end of the file"),
        ("red(" * 500, "line 4: .*nesting"),
        ("red(" + "1+" * 5000 + "1).", "line 4: .*nesting"),
        ("42.", "line 4: .*start with a name"),
        (":- modeb(1, blue(car)).", r"line 4: .*\+type"),
    ],
    ids=range(9),
)
def test_a_syntax_error_gives_its_line(problem, text, message):
    with pytest.raises(kdplan.DataError, match=f"cars.b, {message}"):
        kdplan.read(problem(text))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_comment_ends_with_its_line(end):
    assert list(parse(f"a. % One.{end}b.{end}", "t.pl")) == [(1, "a"), (2, "b")]


def test_directives_are_not_run_and_unusable_rules_are_reported(problem, tmp_path):
    theory = kdplan.read(
        problem(
            f":- open('{tmp_path.as_posix()}/ran', write, S), close(S).\n"
            "dull(X) :- \\+ red(X).\n"
            "sad(X) :- dull(X).\n"
            "bright(X) :- red(X).\n"
            ":- modeb(1, dull(+car)).\n"
        )
    )
    notes = " ".join(theory.notes)
    assert not (tmp_path / "ran").exists()
    assert "never run: cars.b, line 4" in notes
    assert "dull/1 (cars.b, line 5); sad/1 (cars.b, line 6)" in notes
    assert "a mode but no usable facts: dull/1" in notes
    assert [rule.head.name for rule in theory.rules] == ["bright"]


def test_the_target_reaches_no_feature_through_the_background(problem):
    extra = (
        "fast(a). fast(b). quick(X) :- fast(X). :- modeb(1, quick(+car)). :- modeb(1, fast(+car))."
    )
    theory = kdplan.read(problem(extra))
    assert [mode.name for mode in theory.modes] == ["red"]
    assert {name for name, _ in theory.index.relations} == {"red", "blue"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"negatives": "fast(a)."}, "'a' has two labels"),
        ({"negatives": "fast(X)."}, "cars.n, line 1: an example must be a fact"),
        ({"negatives": "slow(c)."}, "Cannot tell the target"),
        ({"negatives": "fast(c, d)."}, "not of the target fast/1"),
        ({"positives": "fast(x).", "negatives": "fast(y)."}, "No fact is about any example"),
        ({"positives": "% none", "negatives": "% none"}, "no examples of fast"),
    ],
)
def test_bad_examples_are_refused(problem, files, message):
    with pytest.raises(kdplan.DataError, match=message):
        kdplan.read(problem(**files))


def test_a_program_needs_modes(write):
    with pytest.raises(kdplan.DataError, match="declares no modes"):
        kdplan.read(write("p.pl", "red(a). speed(a, high). speed(b, low)."), target="speed")


def test_rules_that_derive_too_much_are_refused(problem, monkeypatch):
    monkeypatch.setattr(datalog, "MAX_DERIVED", 3)
    with pytest.raises(kdplan.LimitError, match=r"pair\(X, Y\)"):
        kdplan.run(problem("pair(X, Y) :- red(X), blue(Y)."), "SubgroupSet")


def test_a_target_may_relate_several_individuals(write):
    pairs = [(f"p{i}", f"c{j}") for i in range(12) for j in (i, (i + 1) % 12)]
    daughters = [(parent, child) for parent, child in pairs[::2] if int(child[1:]) % 2]
    facts = [f"parent({parent}, {child})." for parent, child in pairs[::2]]
    facts += [f"female(c{i})." for i in range(1, 12, 2)]
    modes = ":- modeb(1, parent(+person, +person)). :- modeb(1, female(+person)).\n"
    write("kin.f", " ".join(f"daughter({c}, {p})." for p, c in daughters))
    write("kin.n", " ".join(f"daughter({c}, {p})." for p, c in pairs if (p, c) not in daughters))
    source = write("kin.b", ":- modeh(1, daughter(+person, +person)).\n" + modes + " ".join(facts))
    best = kdplan.run(source, "SubgroupSet").output.rule[0]
    assert best == "daughter(A, B, true) :- female(A), parent(B, A)."


def test_mutagenesis_is_read_whole(shared_data):
    theory = kdplan.read(shared_data / "relational" / "prolog_mutagenesis188")
    assert theory.examples.target.value_counts().to_dict() == {True: 125, False: 63}
    lines = (shared_data / "relational/prolog_mutagenesis188/atom_bond.pl").read_text().splitlines()
    assert len(theory.facts["atm", 5]) == sum(line.startswith("atm(") for line in lines)
    assert {">=", "=<"} <= {mode.name for mode in theory.modes}
