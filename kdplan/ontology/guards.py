"""What a document is checked for before the RDF parser gets it.

That parser is compiled code with few limits of its own: where it recurses too far or expands too
much, the process ends. Each check raises ValueError with a clause that names the cause.
"""

import json
import re
from collections import Counter
from typing import Any
from xml.parsers import expat

MAX_NESTING = 500
MAX_ENTITY_LENGTH = 1000
MAX_ENTITY_GROWTH = 20

_TOO_DEEP = f"it nests over {MAX_NESTING} deep, which is the limit"
_ENTITY = re.compile(r"""<!ENTITY\s*+%?+\s*+([^\s<]++)\s++("[^"<]*+|'[^'<]*+)""")
_REFERENCE = re.compile(r"&([^&;]+);")


def check_turtle(content: bytes) -> None:
    """Refuse as many quoted triples as could nest too deep. A few may be text in literals."""
    if content.count(b"<<(") > MAX_NESTING:
        raise ValueError("quoted triples are not OWL")


def check_json(content: bytes) -> None:
    """Refuse JSON-LD that nests too deep, in its values or in the terms of a context."""
    try:
        level = [json.loads(content, parse_int=str)]
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    for _ in range(MAX_NESTING):
        if not level:
            return
        for stated in (node.get("@context") for node in level if isinstance(node, dict)):
            for context in stated if isinstance(stated, list) else [stated]:
                if isinstance(context, dict):
                    _check_context(context)
        parts = (node.values() if isinstance(node, dict) else node for node in level)
        level = [part for values in parts for part in values if isinstance(part, dict | list)]
    raise ValueError(_TOO_DEEP)


def _check_context(context: dict[str, Any]) -> None:
    def used(term: str) -> set[str]:
        meaning = context[term]
        texts = [term, *(meaning.values() if isinstance(meaning, dict) else [meaning])]
        names = {n for text in texts if isinstance(text, str) for n in (text, text.split(":")[0])}
        return {name for name in names if name != term and name in context}

    uses = {term: used(term) for term in context}
    level = set(context)
    for _ in range(MAX_NESTING):
        if not (level := {other for term in level for other in uses[term]}):
            return
    raise ValueError(f"its context defines terms in a circle, or over {MAX_NESTING} deep")


def checked_root(content: bytes) -> str:
    """Refuse XML that would blow up, nest too deep or reach outside; return its root element."""
    _check_entities(content.decode(errors="replace"))
    root, depth = "", 0
    parser = expat.ParserCreate(namespace_separator=" ")

    def entity(name: str, _is_parameter: bool, text: str | None, *_: object) -> None:
        if text is None:
            raise ValueError(f"the XML entity {name!r} refers to another file")

    def start(name: str, _attributes: object) -> None:
        nonlocal root, depth
        root, depth = root or name, depth + 1
        if depth > MAX_NESTING:
            raise ValueError(_TOO_DEEP)

    def end(_name: str) -> None:
        nonlocal depth
        depth -= 1

    parser.EntityDeclHandler = entity
    parser.StartElementHandler, parser.EndElementHandler = start, end
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError) as error:  # The second is for an unknown encoding.
        raise ValueError(error) from error
    return root


def _check_entities(text: str) -> None:
    """Measure the entities in the text itself, as the RDF parser takes those in comments too."""
    declared = _ENTITY.findall(text)
    uses = Counter(_REFERENCE.findall(text) if declared else ())
    lengths, growth = dict[str, int](), 0
    for name, quoted in declared:
        value = quoted[1:]
        length = len(value) + sum(lengths.get(inner, 0) for inner in _REFERENCE.findall(value))
        lengths[name] = max(length, lengths.get(name, 0))
        growth += length * uses[name]
        if length > MAX_ENTITY_LENGTH or growth > MAX_ENTITY_GROWTH * len(text):
            raise ValueError(f"the XML entity {name!r} expands to far more text than a name needs")
