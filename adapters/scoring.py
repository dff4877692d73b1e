"""What every adapter does around the scorer: build it, call it, and report on it."""

import functools
import json
import logging
import sys
import threading
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import Any

from ..core.batch.summary import REPORTED_KS
from ..core.config import Config, ConfigSource
from ..core.references import read_label
from ..core.replies import read_reply
from ..core.scorer import Score, Scorer
from ..errors import ConfigError, InputError
from ..files.text import excerpt, one_line
from ..parsers.answers.answer import Status
from ..parsers.answers.reasoning import OPENING_TAG

ScorerSource = Scorer | ConfigSource

OPEN_REASONING = (
    "the prompt opens <think>, so a draft in cut-off reasoning would be paid as an answer; "
    "set require_reasoning_end = true"
)

_loading = threading.Lock()


def load_scorer(config: ScorerSource, overrides: Mapping[str, Any]) -> Scorer:
    """Build the scorer, and put its fingerprint in the run's log."""
    if not isinstance(config, Scorer):
        scorer = Scorer(config, **overrides)
    elif overrides:
        raise ConfigError(f"a ready Scorer takes no options; give {list(overrides)} to Scorer()")
    else:
        scorer = config
    announce(scorer)
    return scorer


def announce(scorer: Scorer) -> None:
    # Not through `logging`: trainers hide its INFO level, and this line must be in every log.
    print(f"synreason: reward {scorer.name}, fingerprint {scorer.fingerprint}", file=sys.stderr)


def cached_scorer(config: ScorerSource, overrides: Mapping[str, Any] | None = None) -> Scorer:
    """`load_scorer` for trainers that pass their options anew with each sample."""
    key = config if isinstance(config, Scorer) else as_json(config)
    with _loading:
        return _load_once(key, as_json(overrides or {}))


@functools.lru_cache(maxsize=16)
def _load_once(config: Scorer | str, overrides: str) -> Scorer:
    source = config if isinstance(config, Scorer) else json.loads(config)
    return load_scorer(source, json.loads(overrides))


def as_json(options: object) -> str:
    """Options as a cache key, with Hydra's containers made plain."""

    def plain(value: object) -> object:
        if isinstance(value, Mapping | Config):
            return dict(value) if isinstance(value, Mapping) else value.model_dump()
        if isinstance(value, Sequence):
            return list(value)
        if isinstance(value, PathLike):
            return fspath(value)
        raise ConfigError(f"options are text, numbers, lists and mappings, not {excerpt(value)}")

    return json.dumps(options, default=plain)


def score_sample(
    scorer: Scorer,
    place: str,
    completion: object,
    references: object,
    target: object = None,
    *,
    truncated: bool = False,
) -> Score:
    """Score values as a trainer holds them. An error names `place` and shows the row."""
    try:
        reply = read_reply(completion)
        label = read_label(references, target)
        return scorer.score(reply.text, *label, truncated=truncated or reply.truncated)
    except InputError as error:
        row = excerpt(references) + ("" if target is None else f" for {excerpt(target)}")
        raise InputError(
            f"{place} ({row}): {str(error).rstrip('.')}. "
            "`synreason preflight FILE` lists every such row of a training file."
        ) from error


def metrics(scorer: Scorer, score: Score | None) -> dict[str, float]:
    """Numbers to log, under the same keys for every sample; all zero for another task's sample."""
    rank = score.rank if score else None
    cutoffs = [*(k for k in REPORTED_KS if k < scorer.config.k), scorer.config.k]
    return {
        "mrr": 1 / rank if rank else 0.0,
        **{f"top_{k}": float(bool(rank and rank <= k)) for k in cutoffs},
        **{f"term_{label}": score.components[label] if score else 0.0 for label in scorer.weights},
        **{f"status_{kind}": float(bool(score and score.status is kind)) for kind in Status},
    }


def pays_open_reasoning(scorer: Scorer, prompt: object) -> bool:
    return (
        isinstance(prompt, str)
        and prompt.rstrip().endswith(OPENING_TAG)
        and not scorer.config.require_reasoning_end
    )


def warn_of_open_reasoning(scorer: Scorer, prompt: object) -> None:
    if pays_open_reasoning(scorer, prompt):
        warn_once(OPEN_REASONING)


@functools.lru_cache(maxsize=1024)
def warn_once(message: str) -> None:
    logging.getLogger("synreason").warning("synreason: %s", one_line(message))
