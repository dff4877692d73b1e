"""`predict`: from what a user says of a model and of targets to each target's precursor sets."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from itertools import chain
from pathlib import Path
from typing import Any, TypedDict, Unpack

from ...chemistry.conditions import Conditions
from ...chemistry.formula import FormulaError
from ...errors import ConfigError, InputError
from ...files.settings import nearest, validate
from ...files.source import PathLike
from ...notices import logger
from ...parsers.answers.fenced import stated_conditions
from ...parsers.formula_reader import FormulaReader
from ...parsers.replies import was_cut_off
from ...scoring.plugins import Catalog, Registry
from ...scoring.references import FURTHER_COLUMNS
from ...scoring.scorer import Scorer
from ...scoring.shortcuts import default_scorer
from ...tables.reader import TableReader
from ...tables.rows import BadRows
from ..baseline.precedents import with_shots
from ..baseline.suggesting import Suggestion
from ..dataset.examples import Example, bare_example, read_examples, read_split
from ..dataset.examples import sample as draw_sample
from ..dataset.overlap import overlap_in_words, read_targets, trained_among
from ..prompts.prompt import Prompt, load_prompt
from ..stages import Stage, unreported
from .backend import Backend, Sampling, for_marked_reasoning
from .backends.baseline import BaselineBackend
from .backends.openai import OpenAIBackend
from .backends.transformers import TransformersBackend
from .backends.vllm import VllmBackend
from .model_folder import ModelDefaults, read_defaults, training_data
from .run import generate_file, requests_for, rounds, samples_asked

# A table's path, one formula, or several formulas or examples.
Targets = PathLike | Iterable[str | Example]


# The back end that each option implies. The first that is given decides.
_IMPLIED = {"base_url": "openai", "model": "transformers", "adapter": "transformers"}


class ModelOptions(TypedDict, total=False):
    """Which model to ask, and how. None leaves the choice to its folder, or to the paper."""

    backend: str | Backend | None
    model: PathLike | None
    adapter: PathLike | None
    base_url: str | None
    # The back end's own, such as `batch_size`.
    options: Mapping[str, Any]
    prompt: str | Path | Prompt | None
    k: int | None
    thinking: bool | None
    # How many of the training split's nearest recipes the prompt shows.
    shots: int | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    seed: int | None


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
    # Each set's probability and nearest recipes, from a back end that has them.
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
    backend, prompt, sampling = _set_up(model, data, scorer)
    if sample:
        examples = draw_sample(examples, sample, model.get("seed") or 0)
    samples = samples_asked(backend, samples_per_target)
    if samples > 1 and (backend.is_deterministic or not sampling.temperature):
        which = "This back end" if backend.is_deterministic else "At temperature 0, a model"
        logger.warning("%s gives the same sample each time.", which)
    trained = _trained_targets(examples, backend, data, scorer.reader)
    if trained and split != "train":
        logger.warning(
            "Warning: the %s %s. Its scores on them say little about new targets.",
            "model" if backend.needs_model else "baseline",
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
                rows.append(request.row(reply) | prompt.asked._asdict())
                advance(1)
            for departure in backend.departures():
                logger.warning("%s", departure)
    places = {example.target: place for place, example in enumerate(examples)}
    rows.sort(key=lambda row: (places[row["target"]], row.get("sample", 0)))
    lenient = scorer.for_evaluation().with_options(k=prompt.asked.sets_asked)
    lenient = for_marked_reasoning(lenient) if backend.marks_reasoning else lenient
    return [
        _prediction({"sample": 0, "seed": sampling.seed} | row, lenient, backend) for row in rows
    ]


def backend_catalog(registry: Registry) -> Catalog[Backend]:
    """Every back end in reach: ours, and those of the registry's plugins."""
    ours = (BaselineBackend, TransformersBackend, VllmBackend, OpenAIBackend)
    return registry.catalog(Backend, ours)  # type: ignore[type-abstract]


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


def _names_a_file(text: str) -> bool:
    """No formula ends in a period and small letters."""
    return Path(text).suffix[1:].isalpha() and Path(text).suffix.islower()


def _set_up(
    chosen: ModelOptions, data: PathLike | None, scorer: Scorer
) -> tuple[Backend, Prompt, Sampling]:
    """`data` is a prepared dataset, for the back ends that learn from one."""
    known = ModelOptions.__annotations__
    if unknown := [key for key in chosen if key not in known]:
        raise ConfigError(f"unknown option {unknown[0]!r}.{nearest(unknown[0], known)}")
    backend = _backend(chosen, data, scorer.registry).reading_with(scorer)
    defaults = _defaults(backend)
    source = chosen.get("prompt") or defaults.prompt
    prompt = load_prompt(source, chosen.get("k"), chosen.get("thinking"))
    if shots := chosen.get("shots"):
        if data is None:
            raise ConfigError("shots are taken from a dataset's training split: give --data FOLDER")
        prompt = with_shots(prompt, shots, read_split(data, "train", scorer), scorer)
    changes = {key: chosen.get(key) for key in Sampling.model_fields}
    # Left unset, the paper's defaults can be told from what was asked for.
    sampling = defaults.sampling.model_dump(exclude_unset=True)
    sampling |= {k: v for k, v in changes.items() if v is not None}
    return backend, prompt, validate(Sampling, sampling, "sampling")


def _backend(chosen: ModelOptions, data: PathLike | None, registry: Registry) -> Backend:
    options = {key: str(value) for key in _IMPLIED if (value := chosen.get(key)) is not None}
    options |= chosen.get("options", {})
    name = chosen.get("backend")
    if isinstance(name, Backend):
        if options:
            raise ConfigError(f"a ready back end takes no options; give {[*options]} to its class")
        return name
    name = name or next((_IMPLIED[key] for key in _IMPLIED if key in options), "baseline")
    catalog = backend_catalog(registry)
    own = catalog.classes[name].model_fields if name in catalog.classes else {}
    if "data" in own and "data" not in options:
        if data:
            options["data"] = str(data)
        elif own["data"].is_required():
            raise ConfigError(
                f"The back end {name!r} learns from a dataset: give --data FOLDER, made by "
                "`synreason data prepare --out FOLDER`. Or name a --model."
            )
    return catalog.build(name, options)


def _defaults(backend: Backend) -> ModelDefaults:
    for option in ("adapter", "model"):
        folder = getattr(backend, option, None)
        if isinstance(folder, str) and (defaults := read_defaults(folder)):
            return defaults
    return ModelDefaults(prompt=load_prompt())


def _trained_targets(
    examples: list[Example], backend: Backend, data: PathLike | None, reader: FormulaReader
) -> list[str] | None:
    folder = training_data({"options": backend.model_dump(mode="json")}, data)
    if folder is None:
        return None
    targets = (example.target for example in examples)
    return trained_among(targets, read_targets(folder, "train", reader), reader)


def _prediction(row: dict[str, Any], scorer: Scorer, backend: Backend) -> Prediction:
    truncated = bool(was_cut_off(row["finish_reason"]))
    answer = scorer.parse(row["completion"], row["target"], truncated=truncated)
    values: dict[str, Any] = {each.name: row.get(each.name) for each in fields(Prediction)}
    values["references"] = list(map(list, row["references"]))
    values["sets"] = list(map(list, answer.sets[: scorer.config.k]))
    values["conditions"] = tuple(stated_conditions(answer, row["completion"])[: scorer.config.k])
    values["suggestions"] = tuple(backend.suggestions(row["target"]))
    return Prediction(**values)
