"""The charts that set all of a study's arms side by side. The baseline is a line in each."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator
from scipy.stats import binomtest

from ..evaluation.charts import COLOURS, draw_front, short_label

# An arm's entry in the results, with its run's figures.
Measured = Mapping[str, Any]

_NAMES_IN_A_ROW = 5
_GREY = COLOURS[0]
_PRECISIONS = {
    None: ("as trained or published", COLOURS[1], "o"),
    "bf16": ("BF16 export", COLOURS[3], "s"),
    "fp8": ("FP8", COLOURS[5], "^"),
    "awq": ("AWQ", COLOURS[2], "D"),
}
# Each key's label, what its values are divided by, and whether more is better.
_COSTS = {
    "answers_per_second": ("answers a second", 1, True),
    "peak_memory_bytes": ("peak memory, GB", 1e9, False),
    "weight_bytes": ("weights on disk, GB", 1e9, False),
}


def size_figure(arms: Sequence[Measured], baseline: float) -> Figure | None:
    """Top-1 against parameters. Of trained arms that are alike in both, each is a point."""
    if not (sized := [arm for arm in arms if arm["parameters"] and not arm["precision"]]):
        return None
    figure = Figure((7.5, 4.2), layout="constrained")
    axes = figure.add_subplot()
    kinds = [(trained, thinking) for trained in (False, True) for thinking in (False, True)]
    for place, (trained, thinking) in enumerate(kinds):
        alike = [arm for arm in sized if (arm["trained"], arm["thinking"]) == (trained, thinking)]
        alike.sort(key=lambda arm: arm["parameters"])
        sizes = [arm["parameters"] for arm in alike]
        if alike:
            # A little apart, so that the intervals of one size don't hide each other.
            shown = [size * 1.04 ** (place - 1.5) for size in sizes]
            _draw_points(
                axes,
                shown,
                alike,
                label=f"{'trained' if trained else 'untrained'}, "
                f"{'with' if thinking else 'without'} thinking",
                color=COLOURS[1 + trained],
                marker="o",
                markerfacecolor=None if thinking else "white",
                linestyle="" if len(set(sizes)) < len(sizes) else "-" if thinking else ":",
            )
    ticks = {_count(arm["parameters"]): arm["parameters"] for arm in sized}
    axes.set(xscale="log", xlabel="parameters")
    axes.set_xlim(min(ticks.values()) / 1.5, max(ticks.values()) * 1.5)
    axes.xaxis.set_major_locator(FixedLocator(list(ticks.values())))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticklabels(list(ticks))
    _draw_baseline(axes, baseline)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def pareto_figure(arms: Sequence[Measured], baseline: float) -> Figure | None:
    """Top-1 against speed, memory and size. Ringed arms are on the front; each has its number."""
    if not (keys := [key for key in _COSTS if any(arm[key] for arm in arms)]):
        return None
    rows = -(-len(arms) // _NAMES_IN_A_ROW)
    heights = [4.2, 0.1 + 0.2 * rows]
    figure = Figure((11, sum(heights)), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]
    panels = top.subplots(1, len(keys), sharey=True, squeeze=False)[0]
    for axes, key in zip(panels, keys, strict=True):
        label, unit, more_is_better = _COSTS[key]
        known = [arm for arm in arms if arm[key]]
        for precision, (name, colour, marker) in _PRECISIONS.items():
            if alike := [arm for arm in known if arm["precision"] == precision]:
                costs = [arm[key] / unit for arm in alike]
                _draw_points(axes, costs, alike, label=name, color=colour, marker=marker, ls="")
        points = [(arm[key] / unit, _top_1(arm)["value"]) for arm in known]
        draw_front(axes, points, more_is_better, label)
        _draw_baseline(axes, baseline)
        _draw_numbers(axes, points, [arms.index(arm) + 1 for arm in known])
        axes.label_outer()
    top.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    for place, arm in enumerate(arms):
        column, row = divmod(place, rows)
        text = f"{place + 1}: {short_label(arm['name'])}"
        bottom.text(0.06 + 0.19 * column, 1 - (row + 0.8) / (rows + 0.3), text, fontsize=9)
    return figure


def length_figure(arms: Sequence[Measured]) -> Figure | None:
    """For each arm that thinks, Top-1 by the length of its reasoning."""
    if not (thinking := [arm for arm in arms if arm["thinking"] and arm["by_length"]]):
        return None
    rows = -(-len(thinking) // 3)
    figure = Figure((11, 0.4 + 2.7 * rows), layout="constrained")
    panels = list(figure.subplots(rows, 3, sharey=True, squeeze=False).flat)
    for axes, arm in zip(panels, thinking, strict=False):
        words, hits, bars, counts = (
            [group[key] for group in arm["by_length"]]
            for key in ("words", "top_1", "baseline_top_1", "answers")
        )
        tests = (binomtest(round(hit * n), n) for hit, n in zip(hits, counts, strict=True))
        lows, highs = zip(*(test.proportion_ci(method="wilson") for test in tests), strict=True)
        axes.vlines(words, lows, highs, color=COLOURS[1], linewidth=1)
        axes.plot(words, hits, "o-", color=COLOURS[1], label="the arm", clip_on=False)
        axes.plot(words, bars, "s--", color=_GREY, label="the baseline, on the same targets", ms=4)
        axes.set(xlabel="words of reasoning", ylim=(0, 1), xlim=(0, 1.1 * max(words)))
        axes.set_title(short_label(arm["name"]), loc="left", fontsize=10)
        axes.grid(axis="y")
    for axes in panels[::3]:
        axes.set_ylabel("Top-1")
    for axes in panels[len(thinking) :]:
        axes.set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _draw_points(axes: Axes, xs: Sequence[float], arms: Sequence[Measured], **style: Any) -> None:
    values, lows, highs = ([_top_1(a)[end] for a in arms] for end in ("value", "low", "high"))
    axes.vlines(xs, lows, highs, color=style["color"], linewidth=1, alpha=0.35)
    axes.plot(xs, values, clip_on=False, zorder=3, **style)


def _draw_baseline(axes: Axes, top_1: float) -> None:
    axes.axhline(top_1, color=_GREY, linewidth=1.2, label="baseline, without a model")
    axes.set(ylabel="Top-1", ylim=(0, 1))
    axes.grid(axis="y")


def _draw_numbers(
    axes: Axes, points: Sequence[tuple[float, float]], numbers: Sequence[int]
) -> None:
    """Points that lie on each other share a label."""
    scale = axes.transScale + axes.transLimits
    labels: list[tuple[tuple[float, float], list[int]]] = []
    for point, number in zip(points, numbers, strict=True):
        x, y = scale.transform(point)
        places = ((scale.transform(at), listed) for at, listed in labels)
        near = (listed for (u, v), listed in places if abs(x - u) < 0.06 and abs(y - v) < 0.08)
        if (shared := next(near, None)) is None:
            labels.append((point, [number]))
        else:
            shared.append(number)
    for place, (at, listed) in enumerate(sorted(labels)):
        runs = (
            [number for _, number in run]
            for _, run in groupby(enumerate(listed), lambda pair: pair[1] - pair[0])
        )
        text = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
        # Clear of the interval, and of the next label.
        drop = -10 if at[1] < 0.2 else 34 + 11 * (place % 2)
        style: Any = {"textcoords": "offset points", "ha": "center", "fontsize": 8, "color": _GREY}
        axes.annotate(text, at, (0, -drop), **style)


def _top_1(arm: Measured) -> Mapping[str, float]:
    found: Mapping[str, float] = arm["accuracy"]["any_recipe"]["top_1"]
    return found


def _count(parameters: int) -> str:
    size, unit = next((s, u) for s, u in ((1e9, "B"), (1e6, "M"), (1, "")) if parameters >= s)
    return f"{parameters / size:.3g}{unit}" if unit else f"{parameters:,}"
