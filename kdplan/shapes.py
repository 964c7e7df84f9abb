"""Values as people write them: one thing for a list of one, and JSON of an expected shape."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_NOUNS = {str: "text", int: "a whole number", bool: "true or false"}


def listed(value: Any, *single: type) -> list[Any]:
    """Return None, one value or several as a list. Text, a mapping or a `single` type is one.

    >>> listed(None), listed("id"), listed(("land", "id")), listed(("land", "id"), tuple)
    ([], ['id'], ['land', 'id'], [('land', 'id')])
    """
    if isinstance(value, Iterable) and not isinstance(value, (str, Mapping, *single)):
        return list(value)
    return [] if value is None else [value]


def misfits(value: Any, shape: Any, place: str = "") -> Iterator[str]:
    """Yield a clause for each part of a JSON value that lacks its shape.

    A shape is a type or a tuple of types; a list of one shape, for whatever `listed` makes such a
    list of; or a dict of shapes, in which "key?" may be absent or null, and "*" is for every key.

    >>> list(misfits({"tools": [{"id": "a"}, {"id": 7}]}, {"tools": [{"id": str}], "name": str}))
    ['tools[1].id must be text', "the key 'name' is missing"]
    """
    if isinstance(shape, list):
        for at, item in enumerate(listed(value)):
            yield from misfits(item, shape[0], f"{place}[{at}]")
    elif not isinstance(shape, dict):
        if not isinstance(value, shape):
            yield f"{place} must be {' or '.join(_NOUNS[kind] for kind in listed(shape))}"
    elif not isinstance(value, dict):
        yield f"{place or 'the file'} must hold keys and their values"
    else:
        for name, part in shape.items():
            for key in value if name == "*" else [name.removesuffix("?")]:
                if name.endswith("?") and value.get(key) is None:
                    continue
                if key in value:
                    yield from misfits(value[key], part, f"{place}.{key}" if place else key)
                else:
                    yield f"the key {key!r} is missing{f' in {place}' if place else ''}"
