"""matplotlib figures in one style, whatever the user's settings are, and without pyplot."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from typing import Any

from matplotlib import rcsetup, style
from matplotlib.figure import Figure

from kdplan.display.colours import LINES
from kdplan.display.markup import image

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": rcsetup.cycler(color=LINES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.titlesize": 9,
    "figure.titleweight": "bold",
    "font.size": 8,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "svg.fonttype": "none",  # The browser sets the text, in any script.
    "svg.hashsalt": "kdplan",
    "text.parse_math": False,  # Names are the user's text.
    "xtick.minor.pad": 5,  # In line with the labels of the longer ticks.
}

Painter = Callable[[Any], None]  # Draws on matplotlib axes.


@contextmanager
def _styled() -> Iterator[None]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    @classmethod
    def of(cls, title: str, paint: Painter, inches: tuple[float, float]) -> "Picture":
        """Paint one pair of axes under a title."""
        with _styled():
            picture = cls(inches, layout="constrained")
            picture.suptitle(title)
            paint(picture.add_subplot())
        return picture

    def write(self, target: Any, **options: Any) -> None:
        """Call `savefig` in the same style, since ticks are made only then."""
        with _styled():
            self.savefig(target, **options)

    def to_svg(self) -> str:
        """Return the same text for the same picture, whenever it is drawn."""
        text = StringIO()
        self.write(text, format="svg", metadata={"Date": None})
        return text.getvalue()

    def _repr_html_(self) -> str:
        return str(image(self.to_svg(), self.get_suptitle()))
