"""The test targets that a run's model was trained on."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean

from ...files.source import PathLike
from ...scoring.scorer import Scorer
from ...tables.reader import TableReader
from ..dataset.overlap import overlap_in_words, read_targets, trained_among
from ..generation.provenance import training_data
from .passes import Outcomes, pass_rate
from .runs import Lineup, Run


def trained_targets(
    lineup: Lineup, train: Sequence[PathLike], scorer: Scorer, table: TableReader | None
) -> dict[str, list[str]]:
    """By run, for the runs whose training data is known."""
    texts = [target.text for target in lineup.targets]

    @cache
    def trained_in(source: str) -> list[str]:
        return trained_among(texts, read_targets(source, "train", scorer, table), scorer)

    def recorded(run: Run) -> list[list[str]]:
        if run.record and run.record.trained_targets is not None:
            return [run.record.trained_targets]
        folder = training_data(run.record.settings) if run.record else None
        return [trained_in(str(folder))] if folder else []

    found = {}
    for run in lineup.runs:
        if lists := [*(trained_in(os.fspath(each)) for each in train), *recorded(run)]:
            trained = {text for each in lists for text in each}
            found[run.name] = [text for text in texts if text in trained]
    return found


def leak_note(name: str, trained: Sequence[str], outcomes: Outcomes) -> str:
    top_1: Mapping[bool, list[float]] = {True: [], False: []}
    known = set(trained)
    for target, judgements in outcomes.items():
        top_1[target.text in known].append(pass_rate(target, judgements).top_1 or 0)
    note = f"Warning: {name} {overlap_in_words(trained, len(outcomes))}."
    if not top_1[False]:
        return note
    seen, unseen = fmean(top_1[True]), fmean(top_1[False])
    return f"{note} Its Top-1 is {seen:.3f} on them, and {unseen:.3f} on the rest."
