"""`predict`: a model's, or the baseline's, precursor sets for targets."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from ...chemistry.conditions import Conditions
from ...chemistry.formula import FormulaError
from ...errors import ConfigError, InputError
from ...files.source import PathLike
from ...notices import logger
from ...parsers.answers.fenced import stated_conditions
from ...parsers.replies import was_cut_off
from ...scoring.references import FURTHER_COLUMNS
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.reader import TableReader
from ...tables.rows import BadRows
from ..baseline.suggesting import Suggestion
from ..dataset import examples as dataset
from ..dataset.examples import Example, bare_example, read_examples, read_split
from ..dataset.overlap import overlap_in_words, read_targets, trained_among
from ..stages import Stage, unreported
from .backend import Backend
from .backends.baseline import BaselineBackend
from .choice import ModelOptions, set_up
from .provenance import training_data
from .run import generate_file
from .samples import requests_for, rounds, samples_asked

# A table's path, one formula, or several formulas or examples.
Targets = PathLike | Iterable[str | Example]


@dataclass(frozen=True)
class Prediction:
    """A row of a generation file, and the first K sets of its completion."""

    target: str
    references: list[list[str]]
    system: str
    completion: str
    # "length" if the reply was cut off.
    finish_reason: str
    prompt_tokens: int | None
    completion_tokens: int | None
    sets: list[list[str]]
    # Which of the target's replies this is, from 0, and its seed.
    sample: int = 0
    seed: int = 0
    # From the baseline: each set's probability and nearest recipes.
    suggestions: tuple[Suggestion, ...] = ()
    # Those of the dataset's row, as text.
    experiments: str | None = field(default=None, repr=False)
    precedents: str | None = field(default=None, repr=False)
    # How to fire each set, if the completion says.
    conditions: tuple[Conditions, ...] = ()
    # What the prompt asked for.
    sets_asked: int | None = None
    answer_format: str | None = None

    def row(self) -> dict[str, Any]:
        unwritten = {"sets", "suggestions", "conditions"}
        unwritten |= {*(() if self.sample else ("sample", "seed"))}
        unwritten |= {name for name in FURTHER_COLUMNS if getattr(self, name) is None}
        return {key: value for key, value in vars(self).items() if key not in unwritten}


def predict(
    targets: Targets | None = None,
    *,
    data: PathLike | None = None,
    split: str | None = None,
    sample: int | None = None,
    samples_per_target: int | None = None,
    out: PathLike | None = None,
    scorer: Scorer | None = None,
    table: TableReader | None = None,
    stage: Stage = unreported,
    **model: Unpack[ModelOptions],
) -> list[Prediction]:
    """Answer `targets`, or else a `split` of the dataset `data`, by default its test split.

    Without a model, the baseline answers from `data`. With `out`, the rows are written as they
    come, and the same call resumes. `sample` answers only so many targets, drawn by `seed`.
    """
    scorer = scorer or default_scorer()
    examples = _examples(targets, data, split, scorer, table or TableReader())
    backend, prompt, sampling = set_up(model, data, scorer)
    if sample:
        examples = dataset.sample(examples, sample, model.get("seed") or 0)
    samples = samples_asked(backend, samples_per_target)
    if samples > 1 and (not sampling.temperature or isinstance(backend, BaselineBackend)):
        logger.warning(
            "The baseline, or a model at temperature 0, gives the same sample each time."
        )
    trained = _trained_targets(examples, backend, data, scorer)
    if trained and split != "train":
        logger.warning(
            "Warning: the %s %s. Its scores on them say little about new targets.",
            "baseline" if isinstance(backend, BaselineBackend) else "model",
            overlap_in_words(trained, len({example.target for example in examples})),
        )
    with stage(backend.name, len(examples) * samples) as advance:
        if out:
            job = (Path(out), examples, backend, prompt, sampling, advance)
            generate_file(*job, samples_per_target=samples, trained_targets=trained)
            rows = [
                json.loads(line) for line in Path(out).read_bytes().splitlines() if line.strip()
            ]
        else:
            rows, requests = [], requests_for(examples, samples, sampling.seed)
            for request, reply in chain.from_iterable(rounds(requests, backend, prompt, sampling)):
                rows.append(request.row(reply) | prompt.asked())
                advance(1)
            for departure in backend.departures():
                logger.warning("%s", departure)
    places = {example.target: place for place, example in enumerate(examples)}
    rows.sort(key=lambda row: (places[row["target"]], row.get("sample", 0)))
    reader = scorer.for_evaluation().with_options(k=min(prompt.k, 100))
    return [
        _prediction({"sample": 0, "seed": sampling.seed} | row, reader, backend) for row in rows
    ]


def _examples(
    targets: Targets | None,
    data: PathLike | None,
    split: str | None,
    scorer: Scorer,
    table: TableReader,
) -> list[Example]:
    if targets is None:
        if data is None:
            raise ConfigError("give targets, or a prepared dataset as `data`")
        return read_split(data, split or "test", scorer)
    if split:
        raise ConfigError("give either targets or a split")
    if isinstance(targets, os.PathLike) or (isinstance(targets, str) and _names_a_file(targets)):
        return read_examples(targets, scorer, table)
    examples, bad_rows = [], BadRows(table.skip_bad_rows)
    for target in [targets] if isinstance(targets, str) else targets:
        try:
            examples.append(
                target if isinstance(target, Example) else bare_example(target, scorer.reader)
            )
        except FormulaError as error:
            bad_rows(InputError(f"target: {error}"))
    if not examples:
        raise InputError("there is no target to answer")
    return examples


def _trained_targets(
    examples: list[Example], backend: Backend, data: PathLike | None, scorer: Scorer
) -> list[str] | None:
    folder = training_data({"options": backend.model_dump(mode="json")}, data)
    if folder is None:
        return None
    targets = (example.target for example in examples)
    return trained_among(targets, read_targets(folder, "train", scorer), scorer)


def _names_a_file(text: str) -> bool:
    """No formula ends in a period and small letters."""
    return Path(text).suffix[1:].isalpha() and Path(text).suffix.islower()


def _prediction(row: dict[str, Any], reader: Scorer, backend: Backend) -> Prediction:
    truncated = bool(was_cut_off(row["finish_reason"]))
    answer = reader.parse(row["completion"], row["target"], truncated=truncated)
    values: dict[str, Any] = {each.name: row.get(each.name) for each in fields(Prediction)}
    values["references"] = list(map(list, row["references"]))
    values["sets"] = list(map(list, answer.sets[: reader.config.k]))
    values["conditions"] = tuple(stated_conditions(answer, row["completion"])[: reader.config.k])
    values["suggestions"] = tuple(
        backend.suggestions(row["target"]) if isinstance(backend, BaselineBackend) else ()
    )
    return Prediction(**values)
