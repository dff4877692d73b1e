"""An evaluation's figures as tables of text, for the terminal and for the report alike."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

from ...scoring.accuracy import cutoffs
from .judging import Miss

Results = Mapping[str, Any]

CONVENTION_TITLES = {
    "any_recipe": "Any recipe of a target counts",
    "each_recipe": "Each recipe is its own test item",
}
MISS_LABELS = {
    Miss.NO_ROW: "no row for the target",
    Miss.NO_ANSWER: "no answer",
    Miss.CUT_OFF: "cut off",
    Miss.UNREADABLE: "no readable set",
    Miss.HYDRATE_ONLY: "hydrate only",
    Miss.EXTRA_PRECURSOR: "extra precursor",
    Miss.MISSING_PRECURSOR: "missing precursor",
    Miss.OTHER_SOURCE: "another source of an element",
    Miss.OTHER_ELEMENTS: "other elements brought",
    Miss.ELEMENT_NOT_COVERED: "element not covered",
}
TRACE_LABELS = {
    "words": "words",
    "repetition": "repetition",
    "formulas": "formulas",
    "methods": "methods",
    "oxidation_states": "oxidation states",
    "elements": "distinct elements",
    "precursor_types": "precursor types",
}
# Each key's label, and what its values are divided by.
COSTS = {
    "answers_per_second": ("answers a second", 1),
    "tokens_per_second": ("tokens a second", 1),
    "peak_memory_bytes": ("peak memory, GB", 10**9),
}
# For each group of figures: its title, and each figure's label and format.
EXPERIMENT_TABLES = {
    "known_failures": (
        "Known failures that are proposed",
        {
            "answers": ("answers for targets with failures", ",d"),
            "first_set": ("in first place", ".1%"),
            "any_set": ("anywhere in the list", ".1%"),
            "share_of_sets": ("share of listed sets", ".1%"),
        },
    ),
    "temperature": (
        "Temperature, °C",
        {
            "answers": ("answers measured", ",d"),
            "unstated": ("answers that state none", ",d"),
            "error": ("mean error", ".0f"),
            "constant": ("best constant", ".0f"),
            "constant_error": ("the constant's error", ".0f"),
            "between_papers": ("between two papers on a recipe", ".0f"),
        },
    ),
    "atmosphere": (
        "Atmosphere",
        {
            "answers": ("answers measured", ",d"),
            "unstated": ("answers that state none", ",d"),
            "accuracy": ("accuracy", ".3f"),
            "balanced_accuracy": ("balanced accuracy", ".3f"),
            "constant": ("best constant", "s"),
            "constant_accuracy": ("the constant's accuracy", ".3f"),
            "constant_balanced_accuracy": ("the constant's balanced accuracy", ".3f"),
            "between_papers": ("two papers on a recipe agree", ".3f"),
        },
    ),
}


class Table(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[str]]


def headline(results: Results) -> str:
    return (
        f"{results['targets']:,} targets, {results['recipes']:,} recipes, {results['systems']:,}"
        f" material systems; scored with {results['config']} (fingerprint {results['fingerprint']})"
    )


def accuracy_table(results: Results, convention: str) -> Table:
    k, runs = results["k"], results["runs"]
    measures = {f"top_{n}": f"Top-{n}" for n in cutoffs(k)}
    measures["mrr"] = "MRR"
    headers = ["run", "measure", "value", "95% interval"]
    if len(runs) > 1:
        headers += [f"vs {results['reference']}", "95% interval"]
    rows = []
    for run in runs:
        for key, label in measures.items():
            row = [run["name"] if key == "top_1" else "", label]
            row += _with_interval(run["accuracy"][convention][key], ".3f")
            if run["difference"]:
                row += _with_interval(run["difference"][convention][key], "+.3f")
            rows.append(row + [""] * (len(headers) - len(row)))
    return Table(CONVENTION_TITLES[convention], headers, rows)


def pass_table(results: Results) -> Table:
    """It has no rows unless some run has several samples for every target."""
    runs = [run for run in results["runs"] if run["pass_at_k"]]
    tops = list(runs[0]["pass_at_k"]) if runs else []
    headers = ["run", "samples"]
    for top in tops:
        headers += [top.replace("top_", "Top-"), "95% interval"]
    rows = []
    for run in runs:
        for k in run["pass_at_k"]["top_1"]:
            cells = (_with_interval(run["pass_at_k"][top][k], ".3f") for top in tops)
            rows.append([run["name"] if k == "1" else "", f"pass@{k}", *chain(*cells)])
    return Table("The chance that one of several samples hits", headers, rows)


def misses_table(results: Results) -> Table:
    runs = results["runs"]
    totals = [run["matched"] + sum(run["misses"].values()) for run in runs]
    counts = {"matched": [run["matched"] for run in runs]}
    counts |= {label: [run["misses"][miss] for run in runs] for miss, label in MISS_LABELS.items()}
    rows = [
        [label, *(f"{n:,} ({n / total:.1%})" for n, total in zip(row, totals, strict=True))]
        for label, row in counts.items()
        if any(row) or label == "matched"
    ]
    return _by_run("Why the misses missed", results, rows)


def experiment_tables(results: Results) -> list[Table]:
    """Only those of which some run has figures."""
    tables = []
    for group, (title, figures) in EXPERIMENT_TABLES.items():
        runs = [run[group] or {} for run in results["runs"]]
        rows = (
            [label, *("-" if run.get(key) is None else format(run[key], spec) for run in runs)]
            for key, (label, spec) in figures.items()
        )
        tables += [_by_run(title, results, rows)] if any(runs) else []
    return tables


def answers_table(results: Results) -> Table:
    runs = results["runs"]
    values = {
        "distinct sets": [run["distinct_sets"] for run in runs],
        "completion tokens": [run["completion_tokens"] for run in runs],
    }
    for key, label in TRACE_LABELS.items():
        values[f"trace: {label}"] = [run["traces"][key] for run in runs]
    return _by_run("Means per answer", results, _known_rows(values))


def costs_table(results: Results) -> Table:
    values = {
        label: [run[key] and run[key] / unit for run in results["runs"]]
        for key, (label, unit) in COSTS.items()
    }
    return _by_run("Speed and memory", results, _known_rows(values))


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 or not value else f"{value:.{2 if value >= 1 else 3}f}"


def _known_rows(values: Mapping[str, list[float | None]]) -> list[list[str]]:
    known = {label: row for label, row in values.items() if set(row) != {None}}
    return [[label, *map(number, row)] for label, row in known.items()]


def _by_run(title: str, results: Results, rows: Iterable[list[str]]) -> Table:
    return Table(title, ["", *(run["name"] for run in results["runs"])], list(rows))


def _with_interval(found: Mapping[str, float], spec: str) -> list[str]:
    return [format(found["value"], spec), f"{found['low']:{spec}} to {found['high']:{spec}}"]
