"""Pieces of HTML that survive a notebook viewer's sanitiser.

An untrusted notebook loses its scripts, style sheets and inline SVG. So styles are attributes
here, and pictures are images with their content in the address.
"""

from base64 import b64encode
from collections.abc import Container, Iterable, Sequence
from html import escape

from kdplan.display.words import printable


class Html(str):
    """Markup. Any other string that is put in an element is text, and is escaped."""


def element(tag: str, *children: object, **attributes: str) -> Html:
    """Return an element with these children.

    >>> print(element("p", "1 < 2", element("b", "!"), title='"'))
    <p title="&quot;">1 &lt; 2<b>!</b></p>
    """
    return Html(f"{_opening(tag, attributes)}{''.join(map(_content, children))}</{tag}>")


def _opening(tag: str, attributes: dict[str, str]) -> str:
    stated = (f' {name}="{_content(str(value))}"' for name, value in attributes.items() if value)
    return f"<{tag}{''.join(stated)}>"


def _content(child: object) -> str:
    return child if isinstance(child, Html) else escape(printable(child))


def fragment(*children: object) -> str:
    """Return the output of a notebook cell, in which dollar signs do not start formulas."""
    return str(element("div", *children, **{"class": "tex2jax_ignore mathjax_ignore"}))


def image(svg: str, description: str) -> Html:
    """Return a picture that shrinks to fit its column."""
    address = "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
    style = "max-width:100%;margin:0 4px 4px 0;vertical-align:top"
    return Html(_opening("img", {"alt": description, "style": style, "src": address}))


def remark(text: str) -> Html:
    """Return a sentence in small print, or nothing if there is no text."""
    sentence = f"{text[:1].upper()}{text[1:]}."
    return element("p", element("small", sentence), style="margin:0 0 4px") if text else Html()


def bullets(items: Iterable[object]) -> Html:
    """Return a list, or nothing if there are no items."""
    listed = [element("li", item) for item in items]
    return element("ul", *listed) if listed else Html()


def grid(header: Sequence[str], rows: Iterable[Sequence[object]], left: Container[int]) -> Html:
    """Return a table that scrolls sideways. The columns in `left` hold words, and may wrap."""

    def line(tag: str, cells: Sequence[object]) -> Html:
        styled = (element(tag, cell, style=_style(cell, i in left)) for i, cell in enumerate(cells))
        return element("tr", *styled)

    body = element("tbody", *(line("td", row) for row in rows))
    table = element("table", element("thead", line("th", header)), body, style="margin-left:0")
    return element("div", table, style="overflow-x:auto")


def _style(cell: object, words: bool) -> str:
    if not words:
        return "text-align:right;white-space:nowrap"
    # Beside many columns of numbers, a long rule would be squeezed to a word a line.
    wraps = not isinstance(cell, Html) and len(str(cell)) > 24
    return f"text-align:left;{'min-width:14em' if wraps else 'white-space:nowrap'}"
