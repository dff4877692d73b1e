"""From what a user says about a model to a back end, a prompt and a sampling."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from ...errors import ConfigError
from ...files.settings import nearest, validate
from ...files.source import PathLike
from ...scoring.scorer import Scorer
from ..dataset.examples import read_split
from ..prompts.few_shot import with_shots
from ..prompts.prompt import Prompt, load_prompt
from .backend import Backend, Sampling
from .backends.baseline import BaselineBackend
from .backends.builtin import backend_catalog
from .model_folder import ModelDefaults, read_defaults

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
    # How many of the nearest training recipes the prompt shows.
    shots: int | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    seed: int | None


def set_up(
    chosen: ModelOptions, data: PathLike | None, scorer: Scorer
) -> tuple[Backend, Prompt, Sampling]:
    """`data` is a prepared dataset, for the back ends that learn from one."""
    known = ModelOptions.__annotations__
    if unknown := [key for key in chosen if key not in known]:
        raise ConfigError(f"unknown option {unknown[0]!r}.{nearest(unknown[0], known)}")
    backend = _backend(chosen, data, scorer)
    defaults = _defaults(backend)
    source = chosen.get("prompt") or defaults.prompt
    prompt = load_prompt(source, chosen.get("k"), chosen.get("thinking"))
    if shots := chosen.get("shots"):
        if data is None:
            raise ConfigError("shots are a dataset's training recipes: give --data FOLDER")
        prompt = with_shots(prompt, shots, read_split(data, "train", scorer), scorer)
    changes = {key: chosen.get(key) for key in Sampling.model_fields}
    # Left unset, the paper's defaults can be told from what was asked for.
    sampling = defaults.sampling.model_dump(exclude_unset=True)
    sampling |= {k: v for k, v in changes.items() if v is not None}
    return backend, prompt, validate(Sampling, sampling, "sampling")


def _backend(chosen: ModelOptions, data: PathLike | None, scorer: Scorer) -> Backend:
    options = {key: str(value) for key in _IMPLIED if (value := chosen.get(key)) is not None}
    options |= chosen.get("options", {})
    name = chosen.get("backend")
    if isinstance(name, Backend):
        if options:
            raise ConfigError(f"a ready back end takes no options; give {[*options]} to its class")
        return name
    name = name or next((_IMPLIED[key] for key in _IMPLIED if key in options), "baseline")
    catalog = backend_catalog(scorer.registry)
    if data and name in catalog.classes and "data" in catalog.classes[name].model_fields:
        options = {"data": str(data)} | options
    if name == "baseline" and "data" not in options:
        raise ConfigError(
            "The baseline counts a dataset's recipes: give --data FOLDER, made by "
            "`synreason data prepare --out FOLDER`. Or name a --model."
        )
    backend = catalog.build(name, options)
    return backend.reading_with(scorer) if isinstance(backend, BaselineBackend) else backend


def _defaults(backend: Backend) -> ModelDefaults:
    for option in ("adapter", "model"):
        folder = getattr(backend, option, None)
        if isinstance(folder, str) and (defaults := read_defaults(folder)):
            return defaults
    return ModelDefaults(prompt=load_prompt())
