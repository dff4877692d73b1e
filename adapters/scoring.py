"""What every adapter does around the scorer: build it, call it, and report on it."""

import functools
import json
import logging
import sys
import threading
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import Any, NamedTuple

from ..errors import ConfigError, InputError
from ..files.text import excerpt, one_line
from ..parsers.answers.answer import Status
from ..parsers.replies import read_reply
from ..scoring.accuracy import cutoffs, measures
from ..scoring.config import Config, ConfigSource
from ..scoring.references import GroundTruth, read_truth
from ..scoring.scorer import CreditedScore, Score, Scorer
from .templates import ChatFormat, TemplateOptions, TokenizerSource, scorer_after, sign_in
from .turns import last_turn

ScorerSource = Scorer | ConfigSource

OPEN_REASONING = (
    "the prompt opens <think> or its like, so a reply that never ends its reasoning must get 0; "
    "set require_reasoning_end = true for wherever the replies are scored without their prompts"
)
_MAY_BE_DRAFT = (
    "a reply goes on after its list and shows no end of reasoning, so it may be a cut-off draft, "
    "and gets 0. To have such replies scored, give the adapter the model's tokenizer, pass on the "
    "finish reason, or set require_reasoning_end = false if the template opens no reasoning"
)

_loading = threading.Lock()


def build_scorer(config: ScorerSource, overrides: Mapping[str, Any]) -> Scorer:
    if not isinstance(config, Scorer):
        return Scorer(config, **overrides)
    if overrides:
        raise ConfigError(f"a ready Scorer takes no options; give {list(overrides)} to Scorer()")
    return config


def load_scorer(
    config: ScorerSource, overrides: Mapping[str, Any], chat: ChatFormat | None = None
) -> Scorer:
    """Build the scorer for the model's chat format, and put its fingerprint in the run's log."""
    scorer = build_scorer(config, overrides)
    scorer = chat.scorer_for_text(scorer) if chat else scorer
    announce(scorer)
    return scorer


def announce(scorer: Scorer) -> None:
    # Not through `logging`: trainers hide its INFO level, and this line must be in every log.
    print(f"synreason: reward {scorer.name}, fingerprint {scorer.fingerprint}", file=sys.stderr)


def cached_scorer(
    config: ScorerSource, overrides: Mapping[str, Any] | None = None, chat: ChatFormat | None = None
) -> Scorer:
    """`load_scorer` for trainers that pass their options anew with each sample."""
    key = config if isinstance(config, Scorer) else as_json(config)
    with _loading:
        return _load_once(key, as_json(overrides or {}), chat)


@functools.lru_cache(maxsize=16)
def _load_once(config: Scorer | str, overrides: str, chat: ChatFormat | None) -> Scorer:
    source = config if isinstance(config, Scorer) else json.loads(config)
    return load_scorer(source, json.loads(overrides), chat)


def cached_chat(tokenizer: TokenizerSource, options: TemplateOptions) -> ChatFormat | None:
    with _loading:
        return _load_chat_once(tokenizer, as_json(options))


@functools.lru_cache(maxsize=16)
def _load_chat_once(tokenizer: TokenizerSource, options: str) -> ChatFormat | None:
    return ChatFormat.if_given(tokenizer, json.loads(options))


def as_json(options: object) -> str:
    """Options as a cache key, with Hydra's containers made plain."""

    def plain(value: object) -> object:
        if isinstance(value, Mapping | Config):
            return dict(value) if isinstance(value, Mapping) else value.stated()
        if isinstance(value, Sequence):
            return list(value)
        if isinstance(value, PathLike):
            return fspath(value)
        raise ConfigError(f"options are text, numbers, lists and mappings, not {excerpt(value)}")

    return json.dumps(options, default=plain)


class TrainerSample(NamedTuple):
    """A reply and its row, read from what a trainer holds. `truncated` is None if nobody knows."""

    scorer: Scorer
    # Where it stands in the trainer's batch or file, for errors.
    place: str
    text: str
    truth: GroundTruth
    truncated: bool | None

    def score(self) -> Score:
        try:
            score = self.scorer.score(self.text, self.truth, truncated=self.truncated)
        except InputError as error:
            raise _bad_row(error, self.place, self.truth.references, self.truth.target) from error
        is_doubted = score.status is Status.TRUNCATED and self.truncated is None
        if is_doubted and self.scorer.score(self.text, self.truth) != score:
            warn_once(_MAY_BE_DRAFT)
        return score

    def credit(self, term: str | None = None) -> CreditedScore:
        return self.scorer.credit(self.text, self.truth, truncated=self.truncated, term=term)


def read_sample(
    scorer: Scorer,
    place: str,
    completion: object,
    references: object,
    target: object = None,
    *,
    truncated: bool | None = None,
    chat: ChatFormat | None = None,
    beside: Mapping[str, Any] | None = None,
) -> TrainerSample:
    """`beside` holds the row's further columns, unless they are in its label."""
    try:
        reply = read_reply(last_turn(completion) if isinstance(completion, str) else completion)
        truth = read_truth(references, target, beside)
        follower = scorer.following(truth.asked)
    except InputError as error:
        raise _bad_row(error, place, references, target) from error
    if warning := sign_in(reply.text, scorer.config, knows_template=chat is not None):
        warn_once(warning)
    if follower is not scorer:
        _announce_following(follower.config.k, follower.config.parser.name)
    return TrainerSample(scorer, place, reply.text, truth, reply.truncated or truncated)


@functools.lru_cache(maxsize=256)
def _announce_following(k: int, parser: str) -> None:
    print(f"synreason: as the rows ask, k is {k} and the parser {parser}", file=sys.stderr)


def _bad_row(error: InputError, place: str, references: object, target: object) -> InputError:
    row = excerpt(references) + ("" if target is None else f" for {excerpt(target)}")
    return InputError(
        f"{place} ({row}): {str(error).rstrip('.')}. "
        "`synreason preflight FILE` lists every such row of a training file."
    )


def metrics(scorer: Scorer, score: Score | None) -> dict[str, float]:
    """Numbers to log, under the same keys for every sample; all zero for another task's sample."""
    return {
        **measures(score.rank if score else None, cutoffs(scorer.config.k)),
        **{f"term_{label}": score.components[label] if score else 0.0 for label in scorer.weights},
        **{f"status_{kind}": float(bool(score and score.status is kind)) for kind in Status},
    }


def scorer_for_prompt(scorer: Scorer, prompt: object) -> Scorer:
    """The scorer for one sample, whose prompt is all that shows what the template did."""
    informed = scorer_after(scorer, prompt)
    if informed.fingerprint != scorer.fingerprint:
        warn_once(OPEN_REASONING)
    return informed


@functools.lru_cache(maxsize=1024)
def warn_once(message: str) -> None:
    logging.getLogger("synreason").warning("synreason: %s", one_line(message))
