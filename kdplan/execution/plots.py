"""The plots that suit a result's goals. They show counts and curves, never single examples."""

import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import StringIO
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from kdplan.execution.report_text import group_sizes
from kdplan.execution.result import HeldOut, Result
from kdplan.execution.storage_types import Plot, StoredResult
from kdplan.workflow.labels import printable

_MOST_BARS = 10
_MOST_CURVES = 6
_BLUE, _GREY = "#2459a9", "#7d8590"
_BLUES = LinearSegmentedColormap.from_list("blues", ["#e4edfa", _BLUE])
_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.family": "sans-serif",
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The browser sets the text, in any script.
    "svg.hashsalt": "kdplan",
    "text.parse_math": False,
}

Painter = Callable[[Axes], None]


def plots(result: Result) -> tuple[Plot, ...]:
    """Draw the held-out predictions, and each output that has a picture."""
    if isinstance(result, StoredResult):
        return result.plots
    painters = list(_of_predictions(result.held_out)) if result.held_out else []
    painters += [painter for output in result.outputs for painter in _of_output(output)]
    return tuple(Plot(title, _svg(paint)) for title, paint in painters)


def _svg(paint: Painter) -> str:
    text = StringIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((2.7, 2.3))
        paint(figure.add_subplot())
        figure.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None})
    return text.getvalue()


def _of_predictions(held: HeldOut) -> Iterator[tuple[str, Painter]]:
    if held.classes is None:
        truth, predicted = np.asarray(held.truth, float), np.asarray(held.predicted, float)
        finite = np.isfinite(predicted - truth)
        if finite.any():
            yield "Predicted against actual", partial(_density, truth[finite], predicted[finite])
            yield "Errors", partial(_errors, (predicted - truth)[finite])
        return
    position = pd.Index(held.classes).get_indexer
    truth, names = position(held.truth), [_label(name, 18) for name in held.classes]
    yield "Confusion matrix", partial(_confusion, truth, position(held.predicted), names)
    if held.probabilities is not None and len(np.unique(truth)) > 1:
        yield "ROC curve", partial(_roc, truth, held.probabilities, names)
        yield "Calibration", partial(_calibration, truth, held.probabilities, names)


def _of_output(output: Any) -> Iterator[tuple[str, Painter]]:
    if sizes := dict(islice(group_sizes(output).items(), _MOST_BARS)):
        yield "Rows in each group", partial(_bars, list(sizes), list(sizes.values()), "rows")
    if not isinstance(output, pd.DataFrame) or "rule" not in output or output.empty:
        return
    if {"support", "confidence", "lift"} <= set(output):
        yield "Support and confidence of the rules", partial(_associations, output)
    for measure in ("share", "mean"):
        if {measure, f"overall_{measure}"} <= set(output):
            yield "Subgroups against all rows", partial(_subgroups, output, measure)
    if {"support", "items"} <= set(output):
        top = output.head(_MOST_BARS)
        yield (
            "Support of the first itemsets",
            partial(_bars, top["rule"], top["support"], "support"),
        )


def _label(text: object, width: int) -> str:
    text = printable(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def _commonest(truth: Any, most: int) -> Any:
    counts = np.bincount(truth)
    return np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])


def _confusion(truth: Any, predicted: Any, names: Sequence[str], axes: Axes) -> None:
    shown = np.arange(len(names)) if len(names) <= _MOST_BARS else _commonest(truth, _MOST_BARS - 1)
    labels = [names[int(i)] for i in shown] + ["(others)"] * (len(shown) < len(names))
    place = np.full(len(names), len(shown))
    place[shown] = np.arange(len(shown))
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, (place[truth], place[predicted]), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(shares, cmap=_BLUES, vmin=0, vmax=1, edgecolors="white")
    size = 9 if len(labels) < 6 else 6
    for (row, column), number in np.ndenumerate(counts):
        ink = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column + 0.5, row + 0.5, str(number), ha="center", va="center", c=ink, size=size)
    ticks = np.arange(len(labels)) + 0.5
    crowded = max(map(len, labels)) * len(labels) > 36
    axes.set_xticks(ticks, labels, rotation=40 * crowded, ha="right" if crowded else "center")
    axes.set_yticks(ticks, labels)
    axes.set(xlabel="predicted", ylabel="actual", ylim=(len(labels), 0))


def _curve_classes(truth: Any, names: Sequence[str]) -> Any:
    """Of two classes the rarer says all; of more, each common one is set against the rest."""
    return [np.bincount(truth).argmin()] if len(names) == 2 else _commonest(truth, _MOST_CURVES)


def _roc(truth: Any, probabilities: Any, names: Sequence[str], axes: Axes) -> None:
    labels = []
    for i in _curve_classes(truth, names):
        false, true, _ = roc_curve(truth == i, probabilities[:, i])
        grid = np.linspace(0, 1, 101)
        axes.plot([0, *grid], [0, *np.interp(grid, false, true)])
        labels.append(names[i])
    _unit_square(axes, labels, "false positive rate", "true positive rate")


def _calibration(truth: Any, probabilities: Any, names: Sequence[str], axes: Axes) -> None:
    classes = _curve_classes(truth, names)
    bins = int(np.clip(len(truth) // 30, 2, 10))
    for i in classes:
        chances = probabilities[:, i].clip(0, 1)
        seen, said = calibration_curve(truth == i, chances, n_bins=bins, strategy="quantile")
        axes.plot(said, seen, marker="o", markersize=3)
    _unit_square(axes, [names[i] for i in classes], "predicted probability", "observed share")


def _unit_square(axes: Axes, labels: list[str], across: str, up: str) -> None:
    axes.legend(list(axes.lines), labels, loc="lower right")
    axes.plot([0, 1], [0, 1], c=_GREY, ls=":")
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def _edges(values: Any) -> Any:
    """Return the edges of 30 bins, which stay apart even if the values hardly differ."""
    margin = 1e-9 * (np.abs(values).max() or 1)
    return np.linspace(values.min() - margin, values.max() + margin, 31)


def _density(truth: Any, predicted: Any, axes: Axes) -> None:
    edges = _edges(np.concatenate([truth, predicted]))
    counts, _, _ = np.histogram2d(truth, predicted, [edges, edges])
    across, up = np.nonzero(counts)
    middles = (edges[:-1] + edges[1:]) / 2
    shade = np.log1p(counts[across, up])
    axes.scatter(middles[across], middles[up], 30, shade, marker="s", cmap=_BLUES, vmin=0, lw=0)
    axes.plot(edges[[0, -1]], edges[[0, -1]], c=_GREY, ls=":")
    axes.set(xlabel="actual", ylabel="predicted")


def _errors(errors: Any, axes: Axes) -> None:
    axes.hist(errors, _edges(errors).tolist(), color=_BLUE)
    axes.axvline(0, c=_GREY, ls=":")
    axes.set(xlabel="predicted minus actual", ylabel="examples")


def _associations(rules: pd.DataFrame, axes: Axes) -> None:
    rules = rules.head(500)
    dots = axes.scatter(rules["support"], rules["confidence"], 22, rules["lift"], cmap="viridis")
    axes.figure.colorbar(dots, ax=axes, label="lift").solids.set_rasterized(False)  # type: ignore
    axes.set(xlabel="support", ylabel="confidence")


def _subgroups(subgroups: pd.DataFrame, measure: str, axes: Axes) -> None:
    top = subgroups.head(_MOST_BARS)
    _bars(top["rule"], top[measure], f"{measure} of the target (marks: in all rows)", axes)
    axes.scatter(top[f"overall_{measure}"], range(len(top)), 160, "#c58a00", marker="|", zorder=3)


def _bars(names: Any, values: Any, measure: str, axes: Axes) -> None:
    labels = [textwrap.fill(_label(name, 110), 60) for name in names]
    axes.figure.set_figheight(0.8 + 0.32 * len(labels))  # type: ignore[union-attr]
    axes.barh(range(len(labels)), values, color=_BLUE)
    axes.set_yticks(range(len(labels)), labels, size=8)
    axes.set(xlabel=measure, ylim=(len(labels) - 0.4, -0.6))
