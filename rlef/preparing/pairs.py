"""Prompts and completions for supervised training, as TRL's `SFTTrainer` takes them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import ConfigError, InputError
from ...files.row_writing import write_rows
from ...files.source import PathLike
from ...files.writing import refuse_overwriting
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.reader import TableReader
from ...tables.rows import RowSource
from ..dataset.examples import Example, read_manifest, read_split, split_path
from ..dataset.splits import SPLITS
from ..evaluation.evaluating import named_runs, paths_among
from ..prompts.few_shot import stored_prompt, with_shots
from ..prompts.prompt import Prompt, fenced_answer, fenced_recipes, load_prompt
from .rollouts import JudgedRollout, judged_rollouts

# A broken token's half character, which no tokenizer or Arrow table takes.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Pair:
    target: str
    prompt: list[dict[str, str]]
    completion: list[dict[str, str]]
    chat_template_kwargs: dict[str, bool]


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
        asked = prompt_of(own)
        answers = ((each, _answer(each, asked)) for each in read_split(data, split, scorer))
        pairs = [_pair(asked, each.target, answer) for each, answer in answers if answer]
        if not pairs and asked.asks_for_conditions:
            raise InputError("the prompt asks for conditions, and no recipe states a temperature")
    else:
        judge = scorer.with_options(k=max_rank) if max_rank is not None else scorer
        found = judged_rollouts(runs, data, split, judge, table)
        pairs = list(_hits(found, own, prompt_of))
        if not pairs:
            raise InputError(
                f"no whole reply hits when scored with {judge.name}, so there is no pair"
            )
    if out is not None:
        write_rows(out, map(vars, pairs))
    return pairs


def _answer(example: Example, prompt: Prompt) -> str:
    """The literature's, in the prompt's format. Empty if it has none to give."""
    if not prompt.asks_for_conditions:
        return fenced_answer(example.references[: prompt.k]) if example.references else ""
    fired = {
        frozenset(each.precursors): each.conditions
        for each in example.experiments
        if each.succeeded and each.conditions and each.conditions.temperature_c is not None
    }
    recipes = [(s, fired[frozenset(s)]) for s in example.references if frozenset(s) in fired]
    return fenced_recipes(recipes[: prompt.k]) if recipes else ""


def _hits(
    rollouts: Iterator[JudgedRollout],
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
