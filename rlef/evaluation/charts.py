"""The report's charts, each as the address of an SVG image that holds its own data."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from .tables import COSTS, TRACE_LABELS, Results, number

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#555555", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^Dv"
_LONGEST_LABEL = 28
_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.axisbelow": True,
    "font.size": 10,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "synreason",
    "text.parse_math": False,
}


def pareto_front(points: Sequence[tuple[float, float]], more_is_better: bool) -> list[int]:
    """The indices of the (cost, accuracy) points that no other beats, the cheapest first."""
    sign = -1 if more_is_better else 1
    front: list[int] = []
    for index in sorted(range(len(points)), key=lambda i: (sign * points[i][0], -points[i][1])):
        if (
            not front
            or points[index][1] > points[front[-1]][1]
            or points[index] == points[front[-1]]
        ):
            front.append(index)
    return front


@contextmanager
def chart_style() -> Iterator[None]:
    """Draw within this."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # Text stays text, so the browser's fonts draw the letters that matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def top_k_chart(results: Results, convention: str) -> str:
    figure, axes = _figure(5.4, 3.4 + 0.2 * ((len(results["runs"]) + 1) // 2))
    ks = range(1, results["k"] + 1)
    lines = []
    for run, style in _styled(results):
        values, lows, highs = (
            [run["accuracy"][convention][f"top_{k}"][part] for k in ks]
            for part in ("value", "low", "high")
        )
        lines += axes.plot(ks, values, markersize=4, clip_on=False, zorder=3, **style)
        axes.fill_between(ks, lows, highs, color=style["color"], alpha=0.13, linewidth=0)
    axes.set(xlabel="K", ylabel="Top-K exact match", ylim=(0, 1), xlim=(0.7, results["k"] + 0.3))
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    axes.grid(axis="y")
    figure.legend(lines, _labels(results), loc="outside lower center", ncols=2)
    return address(figure)


def cost_chart(results: Results, key: str) -> str | None:
    """Top-1 against one cost, if any run recorded it."""
    label, unit = COSTS[key]
    runs = [(run, style) for run, style in _styled(results) if (run[key] or 0) > 0]
    if not runs:
        return None
    figure, axes = _figure(3.7, 2.9 + 0.21 * len(runs))
    accuracies = [run["accuracy"]["any_recipe"]["top_1"] for run, _ in runs]
    costs = [run[key] / unit for run, _ in runs]
    points = [(cost, found["value"]) for cost, found in zip(costs, accuracies, strict=True)]
    draw_front(axes, points, key != "peak_memory_bytes", label)
    marks = []
    for (_, style), found, (x, y) in zip(runs, accuracies, points, strict=True):
        axes.vlines(x, found["low"], found["high"], color=style["color"], linewidth=1)
        marks += axes.plot(x, y, linestyle="", clip_on=False, zorder=3, **style)
    axes.set(ylim=(0, 1), ylabel="Top-1")
    axes.grid(axis="y")
    figure.legend(marks, [short_label(run["name"]) for run, _ in runs], loc="outside lower center")
    return address(figure)


def draw_front(
    axes: Axes, points: Sequence[tuple[float, float]], more_is_better: bool, label: str
) -> None:
    """Ring the (cost, accuracy) points of the Pareto front, on a logarithmic axis of cost."""
    front = np.array([points[index] for index in pareto_front(points, more_is_better)])
    left, right = min(points)[0] / 2, max(points)[0] * 2
    # The dashed steps run on to the costly edge, so that they bound every run that is beaten.
    steps = np.vstack([front, [left if more_is_better else right, front[-1, 1]]])
    axes.step(*steps.T, where="post", color="#999999", linestyle="--", linewidth=1)
    axes.scatter(
        front[:, 0], front[:, 1], s=170, facecolors="none", edgecolors="#999999", clip_on=False
    )
    axes.set(xscale="log", xlim=(left, right), xlabel=label)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if right < 200 * left else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def length_chart(results: Results, lengths: Mapping[str, Sequence[int]], label: str) -> str | None:
    """A histogram for each run that has lengths other than zero."""
    runs = [(run["name"], style) for run, style in _styled(results) if any(lengths[run["name"]])]
    if not runs:
        return None
    figure, axes = _figure(5.4, 2.9 + 0.2 * ((len(runs) + 1) // 2))
    longest = max(max(lengths[name]) for name, _ in runs)
    width = longest // 40 + 1
    edges = np.arange(0, longest + width + 1, width)
    outlines = []
    for name, style in runs:
        shares = np.histogram(lengths[name], edges)[0] / len(lengths[name])
        axes.stairs(shares, edges, color=style["color"], fill=True, alpha=0.13)
        outlines.append(axes.stairs(shares, edges, color=style["color"], linewidth=1.4))
    axes.set(xlabel=label, ylabel="share of answers")
    axes.grid(axis="y")
    figure.legend(outlines, [short_label(n) for n, _ in runs], loc="outside lower center", ncols=2)
    return address(figure)


def trace_chart(results: Results) -> str | None:
    """A panel for each trace measure, with a bar for each run; None if no run has a trace."""
    runs = [(run, style) for run, style in _styled(results) if run["traces"]["words"] is not None]
    if not any(run["traces"]["words"] for run, _ in runs):
        return None
    figure = Figure((11, 2 * (0.65 + 0.26 * len(runs))), layout="constrained")
    panels = list(figure.subplots(2, 4, sharey=True).flat)
    for axes, (key, label) in zip(panels, TRACE_LABELS.items(), strict=False):
        values = [run["traces"][key] for run, _ in runs]
        bars = axes.barh(range(len(runs)), values, color=[style["color"] for _, style in runs])
        axes.bar_label(bars, [number(value) for value in values], padding=3, fontsize=9)
        axes.set_yticks(range(len(runs)), [short_label(run["name"]) for run, _ in runs])
        axes.set(xlim=(0, 1.3 * max(values) or 1), ylim=(len(runs) - 0.4, -0.6), xticks=[])
        axes.set_title(label, loc="left", fontsize=10)
        axes.spines["bottom"].set_visible(False)
    panels[-1].set_visible(False)
    return address(figure)


def _figure(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.add_subplot()


def _styled(results: Results) -> Iterator[tuple[Mapping[str, Any], dict[str, Any]]]:
    for run, colour, marker in zip(results["runs"], cycle(COLOURS), cycle(_MARKERS)):
        yield run, {"color": colour, "marker": marker}


def _labels(results: Results) -> list[str]:
    return [short_label(run["name"]) for run in results["runs"]]


def short_label(name: str) -> str:
    shown = "".join(letter if letter.isprintable() else "?" for letter in name)
    half = _LONGEST_LABEL // 2
    return shown if len(shown) <= _LONGEST_LABEL else f"{shown[: half - 1]}…{shown[-half:]}"


def address(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
