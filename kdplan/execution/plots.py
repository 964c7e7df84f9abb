"""The plots that suit a result's goals. They show counts and curves, never single examples."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from kdplan.display.colours import BLUE, GREY, ORANGE
from kdplan.display.figures import Painter, Picture
from kdplan.display.words import ems, printable, short
from kdplan.execution.report_data import group_sizes
from kdplan.execution.result import HeldOut, Result
from kdplan.execution.storage.stored import Plot, StoredResult

_MOST_BARS = 10
_MOST_CURVES = 6
_INCHES = 2.6, 2.6  # Three fit across a notebook.
_PALE = "#a9c3ea"
_BLUES = LinearSegmentedColormap.from_list("blues", ["#e4edfa", BLUE])


def plots(result: Result) -> tuple[Plot, ...]:
    """Draw the held-out predictions, and each output that has a picture."""
    if isinstance(result, StoredResult):
        return result.plots
    target = next((short(d.target, 24) for d in result.data if d.target is not None), "target")
    painters = list(_of_predictions(result.held_out, target)) if result.held_out else []
    painters += [painter for output in result.outputs for painter in _of_output(output, target)]
    return tuple(
        Plot(title, Picture.of(title, paint, _INCHES).to_svg()) for title, paint in painters
    )


def _of_predictions(held: HeldOut, target: str) -> Iterator[tuple[str, Painter]]:
    if held.classes is None:
        truth, predicted = np.asarray(held.truth, float), np.asarray(held.predicted, float)
        if (finite := np.isfinite(predicted - truth)).any():
            truth, predicted = truth[finite], predicted[finite]
            yield "Predicted against actual", partial(_density, truth, predicted, target)
            yield "Errors", partial(_errors, predicted - truth, target)
        return
    position = pd.Index(held.classes).get_indexer
    truth, names = position(held.truth), [short(name, 18) for name in held.classes]
    yield "Confusion matrix", partial(_confusion, truth, position(held.predicted), names)
    if held.probabilities is not None and len(np.unique(truth)) > 1:
        yield "ROC curve", partial(_roc, truth, held.probabilities, names)
        yield "Calibration", partial(_calibration, truth, held.probabilities, names)


def _of_output(output: Any, target: str) -> Iterator[tuple[str, Painter]]:
    if sizes := dict(islice(group_sizes(output).items(), _MOST_BARS)):
        yield "Rows in each group", partial(_bars, list(sizes), list(sizes.values()), "rows")
    if not isinstance(output, pd.DataFrame) or "rule" not in output or output.empty:
        return
    if {"support", "confidence", "lift"} <= set(output):
        yield "Support and confidence of the rules", partial(_associations, output)
    for measure in ("share", "mean"):
        if {measure, f"overall_{measure}"} <= set(output):
            yield "Subgroups against all rows", partial(_subgroups, output, measure, target)
    if {"support", "items"} <= set(output):
        top = output.head(_MOST_BARS)
        yield (
            "Support of the first itemsets",
            partial(_bars, top["rule"], top["support"], "support"),
        )


def _inches(lines: Sequence[str]) -> float:
    """Return the room that the longest of some labels needs."""
    return max(map(ems, lines)) * 8 / 72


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
    size = 8 if len(labels) < 6 else 6
    side = max(2.3, 0.33 * len(labels)) + _inches(labels)
    axes.figure.set_size_inches(side, max(_INCHES[1], side - 0.4))  # type: ignore[union-attr]
    for (row, column), number in np.ndenumerate(counts):
        ink = "white" if shares[row, column] > 0.55 else "black"
        axes.text(
            column + 0.5, row + 0.5, f"{number:,}", ha="center", va="center", c=ink, size=size
        )
    ticks = np.arange(len(labels)) + 0.5
    crowded = max(map(len, labels)) * len(labels) > 24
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
    _unit_square(axes, labels, len(names), "false positive rate", "true positive rate")


def _calibration(truth: Any, probabilities: Any, names: Sequence[str], axes: Axes) -> None:
    classes = _curve_classes(truth, names)
    bins = int(np.clip(len(truth) // 30, 2, 10))
    for i in classes:
        chances = probabilities[:, i].clip(0, 1)
        seen, said = calibration_curve(truth == i, chances, n_bins=bins, strategy="quantile")
        axes.plot(said, seen, marker="o", markersize=3)
    _unit_square(
        axes, [names[i] for i in classes], len(names), "predicted probability", "observed share"
    )


def _unit_square(axes: Axes, labels: list[str], classes: int, across: str, up: str) -> None:
    if len(labels) == 1:
        axes.legend(list(axes.lines), labels, loc="lower right")
    else:
        axes.figure.set_figwidth(3.3 + _inches(labels))  # type: ignore[union-attr]
        title = f"{len(labels)} of {classes} classes" if len(labels) < classes else None
        axes.figure.legend(list(axes.lines), labels, loc="outside right center", title=title)
    axes.plot([0, 1], [0, 1], c=GREY, ls=":")
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def _edges(values: Any) -> Any:
    """Return the edges of 30 bins, which stay apart even if the values hardly differ."""
    margin = 1e-9 * (np.abs(values).max() or 1)
    return np.linspace(values.min() - margin, values.max() + margin, 31)


def _plain_numbers(axes: Axes) -> None:
    """Write 2,000,000 at a tick, where matplotlib would write 2 and put 1e6 in a corner."""
    axes.figure.set_figwidth(3.4)  # type: ignore[union-attr]
    axes.locator_params(nbins=4)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.10g}")


def _density(truth: Any, predicted: Any, target: str, axes: Axes) -> None:
    edges = _edges(np.concatenate([truth, predicted]))
    counts, _, _ = np.histogram2d(truth, predicted, [edges, edges])
    across, up = np.nonzero(counts)
    middles = (edges[:-1] + edges[1:]) / 2
    shade = np.log1p(counts[across, up])
    axes.scatter(middles[across], middles[up], 26, shade, marker="s", cmap=_BLUES, vmin=0, lw=0)
    axes.plot(edges[[0, -1]], edges[[0, -1]], c=GREY, ls=":")
    axes.set(xlabel=f"actual {target}", ylabel=f"predicted {target}")
    _plain_numbers(axes)


def _errors(errors: Any, target: str, axes: Axes) -> None:
    axes.hist(errors, _edges(errors).tolist(), color=BLUE)
    axes.axvline(0, c=ORANGE, ls=":")
    axes.set(xlabel=f"predicted minus actual\n{target}", ylabel="examples")
    _plain_numbers(axes)


def _associations(rules: pd.DataFrame, axes: Axes) -> None:
    rules = rules.head(500)
    axes.figure.set_figwidth(4)  # type: ignore[union-attr]
    dots = axes.scatter(rules["support"], rules["confidence"], 22, rules["lift"], cmap="viridis")
    axes.figure.colorbar(dots, ax=axes, label="lift").solids.set_rasterized(False)  # type: ignore
    axes.set(xlabel="support", ylabel="confidence")


def _subgroups(subgroups: pd.DataFrame, measure: str, target: str, axes: Axes) -> None:
    top = subgroups.head(_MOST_BARS)
    name = f"mean {target}" if measure == "mean" else "share with the outcome"
    _bars(top["rule"], top[measure], name, axes, _PALE)
    marks = axes.scatter(top[f"overall_{measure}"], range(len(top)), 150, "black", marker="|")
    handles, names = [axes.patches[0], marks], ["in the subgroup", "in all rows"]
    axes.figure.legend(handles, names, loc="outside lower right", ncols=2, markerscale=0.7)
    if measure == "share":
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def _bars(names: Any, values: Any, measure: str, axes: Axes, colour: str = BLUE) -> None:
    labels = [textwrap.fill(printable(name), 56, max_lines=3, placeholder="…") for name in names]
    lines = [label.splitlines() or [""] for label in labels]
    across, down = max(map(_inches, lines)), max(map(len, lines))
    inches = 3.2 + across, 1.2 + (0.13 + 0.12 * down) * len(labels)
    axes.figure.set_size_inches(inches)  # type: ignore[union-attr]
    axes.barh(range(len(labels)), values, color=colour)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=measure, ylim=(len(labels) - 0.4, -0.6))
