"""A model's answers on a dataset's split, and the dataset cut down by how often they hit."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import ConfigError, InputError
from ...files.source import PathLike
from ...files.writing import refuse_overwriting
from ...notices import logger
from ...scoring.matching import ReadReferences
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.reader import AnswerRow, TableReader
from ...tables.rows import RowSource
from ..dataset.examples import read_manifest, read_split, split_path
from ..dataset.splits import SPLITS
from ..evaluation.evaluating import named_runs
from ..evaluation.runs import Lineup, Run
from ..prompts.few_shot import stored_prompt, with_shots
from .prepare import Manifest, write_dataset


class JudgedRollout(NamedTuple):
    run: Run
    target: str
    item: AnswerRow
    rank: int | None


def judged_rollouts(
    rollouts: RowSource, data: PathLike, split: str, scorer: Scorer, table: TableReader | None
) -> Iterator[JudgedRollout]:
    """Only those on the split's targets, so that no held-out answer gets into training."""
    table = table or TableReader()
    targets = [
        {
            table.target_columns()[0]: each.target,
            table.reference_columns()[0]: [*map(list, each.references)],
            **each.asked._asdict(),
        }
        for each in read_split(data, split, scorer)
        if each.references
    ]
    lineup = Lineup(named_runs(rollouts), scorer, table, targets)
    if not any(run.generations for run in lineup.runs):
        raise InputError(
            f"no rollout is for a target of the {split} split of {os.fspath(data)}. Make some with"
            f" `synreason predict --split {split} --samples-per-target 8`"
        )
    for note in lineup.notes:
        logger.warning("%s", note)
    for run in lineup.runs:
        for target in lineup.targets:
            references = ReadReferences(tuple(target.recipes), precedents={}, target=target.text)
            for generation in run.generations.get(target, ()):
                item = generation.item
                yield JudgedRollout(run, target.text, item, item.attempt(scorer, references).rank)


def filter_by_pass_rate(
    data: PathLike,
    rollouts: RowSource,
    out: PathLike,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    scorer: Scorer | None = None,
    table: TableReader | None = None,
) -> Manifest:
    """Copy the dataset `data` to `out`, with the training targets whose pass rate is in bounds.

    With neither bound, it keeps those that some rollouts pass and some don't.
    """
    scorer = scorer or default_scorer()
    low, high = at_least or 0, 1 if at_most is None else at_most
    if not 0 <= low <= high <= 1:
        raise ConfigError(f"pass rates go from 0 to 1, the lower first, not from {low} to {high}")
    refuse_overwriting([data], [out])
    passes: dict[str, list[bool]] = {}
    for each in judged_rollouts(rollouts, data, "train", scorer, table):
        passes.setdefault(each.target, []).append(bool(each.rank))
    is_bounded = (at_least, at_most) != (None, None)
    rates = {target: sum(found) / len(found) for target, found in passes.items()}
    kept = {t for t, rate in rates.items() if (low <= rate <= high if is_bounded else 0 < rate < 1)}
    if not kept:
        counts = Counter(rates.values())
        raise InputError(
            f"no training target would be left: of the {len(rates):,} with rollouts,"
            f" {counts[0]:,} never pass and {counts[1]:,} always do"
        )

    filled = (name for name in SPLITS if split_path(data, name).stat().st_size)
    splits = {name: read_split(data, name, scorer) for name in filled}
    dropped: list[dict[str, Any]] = [
        {
            "file": split_path(data, "train").name,
            "row": row,
            "target": example.target,
            "reason": "pass_rate" if found else "no_rollout",
            "detail": f"{sum(found)} of {len(found)} rollouts pass",
        }
        for row, example in enumerate(splits["train"], start=1)
        if example.target not in kept
        for found in [passes.get(example.target, [])]
    ]
    manifest = read_manifest(data)
    prompt = with_shots(*stored_prompt(manifest["options"]["prompt"]), splits["train"], scorer)
    # Here a row is a target, and the source is the dataset.
    rows = sum(map(len, splits.values()))
    source = {"file": Path(data).resolve().name, "rows": rows, "made_from": manifest["sources"]}
    splits["train"] = [example for example in splits["train"] if example.target in kept]
    bounds = {"at_least": at_least, "at_most": at_most, "fingerprint": scorer.fingerprint}
    options = manifest["options"] | {"pass_rate": bounds}
    return write_dataset(
        Path(out), splits, prompt, [source], options, dropped, kept=rows - len(dropped)
    )
