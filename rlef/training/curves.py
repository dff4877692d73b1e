"""The training curves, under the same names whichever trainer logged them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ...files.row_writing import write_rows
from ...files.writing import atomic_write
from ..evaluation.charts import chart_style
from .run_folder import RunFolder

_TITLES = {
    "reward": "Mean reward",
    "validation_mrr": "MRR on validation",
    "kl": "KL to the starting model",
    "length": "Completion length, tokens",
    "no_signal": "Share of groups with no signal",
}
_POINTS_A_WINDOW = 25


def write_curves(
    run: RunFolder, logs: Iterable[Mapping[str, Any]], sources: Mapping[str, str]
) -> None:
    """`logs` have a `step`, and `sources` gives the trainer's name for each curve."""
    steps: dict[int, dict[str, float]] = {}
    for log in logs:
        found = {name: log[key] for name, key in sources.items() if log.get(key) is not None}
        if found:
            steps.setdefault(log["step"], {"step": log["step"]}).update(found)
    rows = [steps[step] for step in sorted(steps)]
    write_rows(run.curves, rows)
    _plot(rows, [name for name in _TITLES if any(name in row for row in rows)], run.plot)


def moving_mean(values: Sequence[float]) -> list[float]:
    reach = len(values) // _POINTS_A_WINDOW // 2
    windows = (values[max(0, i - reach) : i + reach + 1] for i in range(len(values)))
    return [sum(window) / len(window) for window in windows]


def _plot(rows: Sequence[Mapping[str, float]], names: Sequence[str], path: Path) -> None:
    with chart_style():
        figure = Figure(figsize=(3 * max(len(names), 1), 2.8), layout="constrained")
        for place, name in enumerate(names, start=1):
            axes = figure.add_subplot(1, len(names), place)
            steps = [row["step"] for row in rows if name in row]
            values = [row[name] for row in rows if name in row]
            axes.plot(steps, values, ".", color="#b8d4e6", markersize=3)
            axes.plot(steps, moving_mean(values), color="#0072b2")
            axes.set_title(_TITLES[name], fontsize=10)
            axes.set_xlabel("step")
            axes.set_ylim(min([0, *values]), 1.05 * max([0, *values]) or 1)
        with atomic_write(path, binary=True) as file:
            figure.savefig(file, format="png", dpi=100)
