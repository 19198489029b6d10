"""Draws curves, one panel for each metric and one colour for each run."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from nshtrainer.cli._folder import Curve
from nshtrainer.cli._text import printable

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_INK = "#333333"
_STYLE: Any = {
    "axes.edgecolor": "#bbbbbb",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.labelcolor": "#777777",
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "font.size": 9,
    "grid.color": "#e8e8e8",
    "text.color": _INK,
    "text.parse_math": False,  # A dollar sign in a name is text.
    "xtick.color": "#777777",
    "ytick.color": "#777777",
    "ytick.major.size": 0,
    "ytick.minor.size": 0,
}
_MOST_DOTS = 30
_FEWEST_TO_SMOOTH = 100


@dataclass
class Line:
    """One run's curves, and the best value of its primary metric."""

    label: str
    curves: dict[str, Curve]
    best: dict[str, Any] | None


def draw(lines: list[Line], metrics: list[str], *, logarithmic: bool) -> Figure:
    """The figure, which needs no display."""
    columns = 2 if len(metrics) == 4 else min(len(metrics), 3)
    rows = math.ceil(len(metrics) / columns)
    colours: Any = _COLOURS
    if len(lines) > len(_COLOURS):
        colours = colormaps["turbo"](np.linspace(0.05, 0.95, len(lines)))
    legend_rows = math.ceil(len(lines) / (2 * columns))
    with rc_context(_STYLE):
        size = (max(4.4 * columns, 6), 3.1 * rows + 0.25 * legend_rows + 0.2)
        figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(h_pad=0.09, w_pad=0.16))
        for index, metric in enumerate(metrics):
            shared = figure.axes[0] if figure.axes else None
            axes = figure.add_subplot(rows, columns, index + 1, sharex=shared)
            for line, colour in zip(lines, colours, strict=False):
                if metric in line.curves:
                    _draw_curve(axes, line.curves[metric], colour)
                if line.best and metric in (line.best["metric"], f"{line.best['metric']}_epoch"):
                    _mark_best(axes, line.best, colour, labelled=len(lines) <= 3)
            _label(axes, metric, logarithmic)
        keys = [Line2D([], [], color=colour, linewidth=3) for colour in colours[: len(lines)]]
        labels = [line.label for line in lines]
        figure.legend(keys, labels, loc="outside upper left", ncols=2 * columns, frameon=False)
        figure.draw_without_rendering()  # Ticks take their style when they are first drawn.
    return figure


def _draw_curve(axes: Axes, curve: Curve, colour: Any) -> None:
    steps, values = np.array(curve).T
    broken = ~np.isfinite(values)
    values[broken] = np.nan
    if _is_noisy(values):
        axes.plot(steps, values, color=colour, linewidth=0.6, alpha=0.2)
        values = _moving_mean(values)
    marker = "o" if len(values) <= _MOST_DOTS else ""
    axes.plot(steps, values, color=colour, linewidth=1.6, marker=marker, markersize=3, zorder=3)
    if broken.any():
        step = steps[broken][0]
        axes.axvline(step, color=colour, linewidth=1, linestyle=":")
        where = axes.get_xaxis_transform()
        axes.text(step, 0.98, "not finite ", color=colour, transform=where, ha="right", va="top")


def _is_noisy(values: NDArray[Any]) -> bool:
    """Whether it is long and turns at many points, unlike a schedule."""
    slopes = np.diff(values)
    return len(values) >= _FEWEST_TO_SMOOTH and bool(np.mean(slopes[1:] * slopes[:-1] < 0) > 0.3)


def _moving_mean(values: NDArray[Any]) -> NDArray[Any]:
    """A centred mean, so that it does not lag. It narrows at the start, where curves are steep."""
    index = np.arange(len(values))
    reach = np.minimum(index // 4, len(values) // 40)
    first, last = index - reach, np.minimum(index + reach + 1, len(values))
    known = ~np.isnan(values)
    sums, counts = (np.cumsum(np.append(0, x)) for x in (np.nan_to_num(values), known))
    means = (sums[last] - sums[first]) / np.maximum(counts[last] - counts[first], 1)
    return np.where(known, means, np.nan)


def _mark_best(axes: Axes, best: dict[str, Any], colour: Any, *, labelled: bool) -> None:
    point = best["step"], best["value"]
    axes.plot(*point, "o", markersize=7, markerfacecolor="white", color=colour, mew=1.6, zorder=4)
    if labelled:
        above = best["mode"] == "max"
        axes.annotate(
            f"{best['value']:.4g}",
            point,
            (0, 7 if above else -7),
            textcoords="offset points",
            ha="center",
            va="bottom" if above else "top",
            color=colour,
            weight="bold",
        )
        axes.margins(y=0.12)


def _label(axes: Axes, metric: str, logarithmic: bool) -> None:
    axes.set_title(printable(metric))
    axes.set_xlabel("step", loc="right")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    if logarithmic and axes.dataLim.ymax > 0:
        axes.set_yscale("log", nonpositive="mask")
        low, high = axes.get_ylim()
        if high < 5 * low:
            axes.yaxis.set_major_locator(ticker.MaxNLocator(6))
        elif high < 1000 * low:
            axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 6))
