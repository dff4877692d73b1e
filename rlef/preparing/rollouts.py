"""What a model's rollouts make of a dataset: a filter by pass rate, and SFT data."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import ConfigError, InputError
from ...files.row_writing import write_rows
from ...files.source import PathLike
from ...files.writing import refuse_overwriting
from ...notices import logger
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.reader import AnswerRow, TableReader
from ...tables.rows import RowSource
from ..baseline.precedents import stored_prompt, with_shots
from ..dataset.examples import Example, read_manifest, read_split, split_path
from ..dataset.splits import SPLITS
from ..dataset.writing import Manifest, write_dataset
from ..evaluation.runs import Lineup, Run, named_runs, paths_among
from ..prompts.prompt import Prompt, fenced_answer, fenced_recipes, load_prompt

# A broken token's half character, which no tokenizer or Arrow table takes.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Pair:
    """A row of SFT data, as TRL's `SFTTrainer` takes it."""

    target: str
    prompt: list[dict[str, str]]
    completion: list[dict[str, str]]
    chat_template_kwargs: dict[str, bool]


class _JudgedRollout(NamedTuple):
    run: Run
    target: str
    item: AnswerRow
    rank: int | None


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
    for each in _judged_rollouts(rollouts, data, "train", scorer, table):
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


def export_pairs(
    data: PathLike,
    out: PathLike | None = None,
    *,
    split: str = "train",
    rollouts: RowSource | None = None,
    max_rank: int | None = None,
    prompt: str | Path | Prompt | None = None,
    k: int | None = None,
    thinking: bool | None = None,
    shots: int | None = None,
    scorer: Scorer | None = None,
    table: TableReader | None = None,
) -> list[Pair]:
    """The literature's sets for each target of a split, or else the `rollouts` that hit.

    A hit is at `max_rank` or better. The prompt is the one that the rollouts' record names, or
    else the dataset's, with the changes given. `out` is a JSON Lines file.
    """
    scorer = scorer or default_scorer()
    if out is not None and Path(out).suffix != ".jsonl":
        raise ConfigError(f"{out}: pairs are JSON Lines, so the name must end in .jsonl")
    if max_rank is not None and rollouts is None:
        raise ConfigError("a rank is for rollouts, and none are given")
    runs = {} if rollouts is None else named_runs(rollouts)
    inputs = [*paths_among(runs.values()), *(split_path(data, name) for name in SPLITS)]
    refuse_overwriting(inputs, [out])
    own = read_manifest(data)["options"]["prompt"]

    def prompt_of(stored: Mapping[str, Any]) -> Prompt:
        plain, stored_shots = stored_prompt(stored)
        plain = load_prompt(prompt or plain, k, thinking)
        count = stored_shots if shots is None else shots
        return with_shots(plain, count, read_split(data, "train", scorer) if count else (), scorer)

    if rollouts is None:
        template = prompt_of(own)
        answers = ((each, _answer(each, template)) for each in read_split(data, split, scorer))
        pairs = [_pair(template, each.target, answer) for each, answer in answers if answer]
        if not pairs and template.asked.answer_format == "conditions":
            raise InputError("the prompt asks for conditions, and no recipe states a temperature")
    else:
        judge = scorer.with_options(k=max_rank) if max_rank is not None else scorer
        found = _judged_rollouts(runs, data, split, judge, table)
        pairs = list(_hits(found, own, prompt_of))
        if not pairs:
            raise InputError(
                f"no whole reply hits when scored with {judge.name}, so there is no pair"
            )
    if out is not None:
        write_rows(out, map(vars, pairs))
    return pairs


def _judged_rollouts(
    rollouts: RowSource, data: PathLike, split: str, scorer: Scorer, table: TableReader | None
) -> Iterator[_JudgedRollout]:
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
        for target, references in lineup.references.items():
            for generation in run.generations.get(target, ()):
                item = generation.item
                yield _JudgedRollout(run, target, item, item.attempt(scorer, references).rank)


def _answer(example: Example, prompt: Prompt) -> str:
    """The literature's, in the prompt's format. Empty if it has none to give."""
    if prompt.asked.answer_format != "conditions":
        return fenced_answer(example.references[: prompt.k]) if example.references else ""
    fired = {
        frozenset(each.precursors): each.conditions
        for each in example.experiments
        if each.succeeded and each.conditions and each.conditions.temperature_c is not None
    }
    recipes = [(s, fired[frozenset(s)]) for s in example.references if frozenset(s) in fired]
    return fenced_recipes(recipes[: prompt.k]) if recipes else ""


def _hits(
    rollouts: Iterator[_JudgedRollout],
    own: Mapping[str, Any],
    prompt_of: Callable[[Mapping[str, Any]], Prompt],
) -> Iterator[Pair]:
    prompts: dict[str, Prompt] = {}
    seen: set[tuple[str, str]] = set()
    for run, target, item, rank in rollouts:
        text = item.completion if item.predictions is None else fenced_answer(item.predictions)
        if not rank or item.truncated or _SURROGATE.search(text) or (target, text) in seen:
            continue
        seen.add((target, text))
        if run.name not in prompts:
            prompts[run.name] = prompt_of(run.record.settings["prompt"] if run.record else own)
        yield _pair(prompts[run.name], target, text)


def _pair(prompt: Prompt, target: str, completion: str) -> Pair:
    reply = [{"role": "assistant", "content": completion}]
    return Pair(target, prompt.messages(target), reply, {"enable_thinking": prompt.thinking})
