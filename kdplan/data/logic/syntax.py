"""Prolog text to terms. Nothing in the text is ever run."""

import re
from collections.abc import Iterator
from math import isfinite
from typing import Any, NamedTuple

from kdplan.data.logic.terms import LIST, OPEN_LIST, Term, Var
from kdplan.errors import DataError

MAX_NESTING = 200
MAX_DIGITS = 250  # Comparisons are between floats, which hold so many even in base 16.

_TOKEN = re.compile(
    r"""(?:\s+|%[^\n]*|/\*[\s\S]*?\*/)*+(?:
      (?P<end>\.(?=\s|%|\Z))
    | (?P<char>0'(?:''|\\.|[^\\\n]))
    | (?P<number>0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+|[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)
    | (?P<word>\w+)
    | (?P<quoted>'(?:[^'\\\n]|''|\\x[0-9a-fA-F]+\\|\\[0-7]+\\|\\[\s\S])*+'
                |"(?:[^"\\\n]|""|\\x[0-9a-fA-F]+\\|\\[0-7]+\\|\\[\s\S])*+")
    | (?P<mark>[()\[\]{},|])
    | (?P<symbol>(?!/\*)[-+*/\\^<>=~:.?@\#&$]+|[!;])
    | (?P<eof>\Z)
    | (?P<stray>.))""",
    re.VERBOSE,
)
_ESCAPE = r"\\x([0-9a-fA-F]+)\\|\\([0-7]+)\\|\\u([0-9a-fA-F]{4})|\\([\s\S])|"
_ESCAPED = dict(zip("abfnrtv\n", [*"\a\b\f\n\r\t\v", ""], strict=True))
_STANDARD = {
    (1200, "xfx"): ":- --> =>",
    (1200, "fx"): ":- ?-",
    (1150, "fx"): "dynamic discontiguous initialization multifile table",
    (1100, "xfy"): "; |",
    (1050, "xfy"): "-> *->",
    (1000, "xfy"): ",",
    (900, "fy"): "\\+ not",
    (700, "xfx"): "= \\= == \\== @< @> @=< @>= =.. is =:= =\\= < > =< >=",
    (500, "yfx"): "+ - /\\ \\/ xor",
    (400, "yfx"): "* / // mod rem div << >>",
    (200, "xfx"): "**",
    (200, "xfy"): "^ :",
    (200, "fy"): "- + \\ #",
}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def parse(text: str, source: str) -> Iterator[tuple[int, Any]]:
    """Yield each clause of a program as a term, after the number of its first line.

    >>> list(parse("% Cars\\nload(car, -2.5).", "trains.pl"))
    [(2, Term(name='load', args=('car', -2.5)))]
    """
    text = re.sub(r"\r\n?", "\n", text)  # Or a comment would run on past a lone \r.
    parser = _Parser(text, source)
    line, counted = 1, 0
    while parser.next.kind != "eof":
        line, counted = line + text.count("\n", counted, parser.next.start), parser.next.start
        term = parser.clause()
        match term:
            case Term(":-", (Term("op", (int(priority), str(form), names)),)):
                parser.declare(priority, form, getattr(names, "args", [names]))
        yield line, term


class _Parser:
    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = text, source
        self.tokens = (
            _Token(kind, found[kind], *found.span(kind))
            for found in _TOKEN.finditer(text)
            for kind in [str(found.lastgroup)]
        )
        self.last = self.next = next(self.tokens)
        self.operated = False  # Whether the clause so far has an infix operator.
        self.prefix: dict[str, tuple[int, str]] = {}
        self.infix: dict[str, tuple[int, str]] = {}
        for (priority, form), names in _STANDARD.items():
            self.declare(priority, form, names.split())

    def declare(self, priority: int, form: str, names: Any) -> None:
        table = self.prefix if form.startswith("f") else self.infix
        table.update(dict.fromkeys(names, (priority, form)))

    def take(self) -> _Token:
        self.last, self.next = self.next, next(self.tokens, self.next)
        return self.last

    def accept(self, text: str) -> bool:
        found = self.next.text == text and self.next.kind in ("mark", "end")
        return found and bool(self.take())

    def expect(self, text: str, wanted: str) -> None:
        if not self.accept(text):
            raise self.error(wanted, self.next)

    def error(self, wanted: str, token: _Token) -> DataError:
        # What is missing belongs after the last good token, which may be lines above.
        line = self.text.count("\n", 0, self.last.start) + 1
        opening = {"'": "a quote", '"': "a quote", "/": "a comment"}.get(token.text)
        found = "the end of the file" if token.kind == "eof" else repr(token.text[:40])
        if token.kind == "stray" and opening:
            found = f"{opening} that is never closed"
        return DataError(
            f"{self.source}, line {line}: Prolog syntax error. Expected {wanted}, but found "
            f"{found}. Correct the clause; a name with spaces or symbols needs 'single quotes'."
        )

    def clause(self) -> Any:
        self.operated = False
        term = self.term(1200, 0)
        self.expect(".", "a comma or a full stop")
        # An operator puts what was read before it one level deeper, which `depth` cannot foresee.
        level = [term] if self.operated else []
        for _ in range(MAX_NESTING + 1):
            if not (level := [a for part in level for a in part.args if isinstance(a, Term)]):
                return term
        raise self.error(f"at most {MAX_NESTING} levels of nesting", self.last)

    def term(self, most: int, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise self.error(f"at most {MAX_NESTING} levels of nesting", self.next)
        left = self.primary(most, depth + 1)
        while self.next.text in self.infix and self.infix[self.next.text][0] <= most:
            name = self.take().text
            priority, form = self.infix[name]
            depth, self.operated = depth + 1, True
            left = Term(name, (left, self.term(priority - form.endswith("x"), depth)))
        return left

    def primary(self, most: int, depth: int) -> Any:
        kind, text, _, end = token = self.take()
        if kind in ("number", "char"):
            return self.number(token)
        if kind == "word" and (text[0] == "_" or text[0].isupper()):
            return Var(f"_{end}" if text == "_" else text)
        if kind == "mark" and text in "([{":
            return self.bracketed(text, depth)
        if kind not in ("word", "quoted", "symbol"):
            raise self.error("a term", token)
        name = self.unquoted(token) if kind == "quoted" else text
        if self.next.start == end and self.accept("("):
            args = self.arguments(depth)
            self.expect(")", "a comma or a closing parenthesis")
            return Term(name, args)
        if text == "-" and self.next.start == end and self.next.kind == "number":
            return -self.number(self.take())
        if text in self.prefix and self.next.text not in (*")]},|.=", ""):
            return Term(name, (self.term(min(most, self.prefix[text][0]), depth),))
        return name

    def bracketed(self, opening: str, depth: int) -> Any:
        if opening == "[":
            items = () if self.next.text == "]" else self.arguments(depth)
            tail = (self.term(999, depth),) if self.accept("|") else ()
            self.expect("]", "a comma or a closing bracket")
            return Term(OPEN_LIST if tail else LIST, items + tail)
        inner = self.term(1200, depth)
        self.expect(")" if opening == "(" else "}", "a closing bracket")
        return inner if opening == "(" else Term("{}", (inner,))

    def arguments(self, depth: int) -> tuple[Any, ...]:
        args = [self.term(999, depth)]
        while self.accept(","):
            args.append(self.term(999, depth))
        return tuple(args)

    def number(self, token: _Token) -> int | float:
        text = token.text
        if token.kind == "char":
            return ord(_ESCAPED.get(text[-1], text[-1]) if "\\" in text else text[-1])
        if len(text) <= MAX_DIGITS:
            if text.isdigit() or text[1] in "xob":
                return int(text, 10 if text.isdigit() else 0)
            if isfinite(float(text)):
                return float(text)
        raise self.error(f"a number of at most {MAX_DIGITS} digits, under 1e308", token)

    def unquoted(self, token: _Token) -> str:
        def meant(found: re.Match[str]) -> str:
            if found[1] or found[2] or found[3]:
                code = int(found[2], 8) if found[2] else int(found[1] or found[3], 16)
                if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
                    raise self.error("the code of a character", token)
                return chr(code)
            return _ESCAPED.get(found[4], found[4]) if found[4] else token.text[0]

        return re.sub(_ESCAPE + 2 * token.text[0], meant, token.text[1:-1])
