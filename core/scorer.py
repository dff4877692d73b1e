"""`Scorer`: a config made ready to score completions."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from types import MappingProxyType
from typing import Any, NamedTuple

from ..chemistry.formula import Formula, FormulaError
from ..errors import ConfigError, InputError, PluginError
from ..parsers import limits
from ..parsers.answers.answer import Answer, Status
from ..parsers.answers.reasoning import split_reasoning
from ..parsers.component import Component
from ..parsers.formulas.nominal import respell_nominal
from ..rewards.attempt import Attempt
from ..rewards.base import Check, Reward
from .chain import NormalizerChain
from .config import Choice, Config, ConfigSource, load_config
from .matching import Matcher, References, as_sets
from .registry import Registry

Sets = Iterable[Iterable[str]]


@dataclass(frozen=True, slots=True)
class Score:
    """One completion's reward, and why."""

    reward: float
    # The 1-based place of the first set that matches a reference.
    rank: int | None
    status: Status
    # Each term's own value, before its weight.
    components: dict[str, float]


class _Term(NamedTuple):
    label: str
    reward: Reward
    weight: float
    is_tie_breaker: bool


class Scorer:
    """Scores completions under one config. Reusable, picklable and thread-safe.

    `config` is a preset's name, a mapping, a TOML, YAML or JSON file, or a `Config`; keyword
    arguments replace its keys. `plugins` are modules or objects with hooks, or component classes.
    """

    def __init__(
        self, config: ConfigSource = "paper", *, plugins: Iterable[object] = (), **overrides: Any
    ) -> None:
        self._config, self._name = load_config(config, overrides)
        config = self._config
        registry = Registry(plugins)
        normalizers = [registry.normalizers.build(c.name, c.options) for c in config.normalizers]
        constraints = [_constraint(registry, choice) for choice in config.constraints]
        self._parser = registry.parsers.build(config.parser.name, config.parser.options)
        self._terms = _build_terms(registry, config)
        self._chain = NormalizerChain(normalizers)
        self._matcher = Matcher(self._chain, config.ignore, constraints)

        rewards = [term.reward for term in self._terms]
        self._target_users = [r.name for r in (*rewards, *constraints) if r.needs_target]
        self._needs_references = all(reward.needs_references for reward in rewards)
        self._components = [*normalizers, self._parser, *rewards, *constraints]
        self._fingerprint = _fingerprint(config, self._components, self.weights)

    @property
    def config(self) -> Config:
        """The validated config."""
        return self._config

    @property
    def name(self) -> str:
        """The preset or file that the config came from."""
        return self._name

    @property
    def fingerprint(self) -> str:
        """A short hash of the config with every default filled in. Equal ones pay alike."""
        return self._fingerprint

    @property
    def weights(self) -> Mapping[str, float]:
        """Each component's weight in the reward, with tie-breakers rescaled."""
        return MappingProxyType({term.label: term.weight for term in self._terms})

    @property
    def needs_target(self) -> bool:
        """Whether scoring without a target is an error."""
        return bool(self._target_users)

    @property
    def needs_references(self) -> bool:
        """Whether scoring without references is an error, as every term would be 0."""
        return self._needs_references

    def normalize(self, text: str) -> Formula:
        """Read one precursor, or raise `FormulaError`."""
        if not isinstance(text, str):
            raise FormulaError(f"a formula must be a string, not {text!r:.80}")
        return self._chain.read(text)

    def check(self, references: Sets, target: str | None = None) -> None:
        """Raise now the `InputError` that scoring this row would raise."""
        self._read_row(references, target)

    def score(
        self,
        completion: str,
        references: Sets,
        target: str | None = None,
        *,
        truncated: bool = False,
    ) -> Score:
        """Score a model's reply. `truncated` says it was cut off, and changes only the status."""
        attempt = self.attempt(completion, references, target)
        if truncated and attempt.status is Status.NO_ANSWER:
            attempt.status = Status.TRUNCATED
        return self._pay(attempt)

    def score_sets(self, sets: Sets, references: Sets, target: str | None = None) -> Score:
        """Score ranked sets that are already parsed, as if they stood alone in a code fence."""
        return self._pay(self.attempt_sets(sets, references, target))

    def attempt_sets(self, sets: Sets, references: Sets, target: str | None = None) -> Attempt:
        """What the reward terms see in `score_sets`."""
        answer = Answer(as_sets(sets, "predictions"), fenced=True)
        return self._match("", answer, *self._read_row(references, target))

    def attempt(self, completion: str, references: Sets, target: str | None = None) -> Attempt:
        """What the reward terms see: the answer, its sets as formulas, and the first match."""
        if not isinstance(completion, str):
            raise InputError(f"a completion must be a string, not {completion!r:.80}")
        sets, formula = self._read_row(references, target)
        return self._match(completion, self._parse(completion, target), sets, formula)

    def _parse(self, completion: str, target: str | None) -> Answer:
        if len(completion) > limits.MAX_COMPLETION_LENGTH:
            return Answer(problem=Status.TOO_LONG)
        _, text = split_reasoning(completion, self._config.require_reasoning_end)
        if text is None:
            return Answer(problem=Status.TRUNCATED if completion.strip() else Status.NO_ANSWER)
        try:
            answer = self._parser(text, target)
        except Exception as error:
            raise PluginError(f"the parser {self._parser.name!r} failed: {error!r}") from error
        if not isinstance(answer, Answer):
            raise PluginError(f"the parser {self._parser.name!r} must return an Answer")
        return answer

    def _read_row(self, references: Sets, target: str | None) -> tuple[References, Formula | None]:
        if target is not None and not isinstance(target, str):
            raise InputError(f"a target must be a string, not {target!r:.80}")
        sets = self._matcher.read_references(() if references is None else references)
        if not sets and self._needs_references:
            raise InputError("there are no references, so every reward would be 0")
        if not self._target_users:
            return sets, None
        if not target:
            raise InputError(f"the target is missing, and {self._target_users[0]!r} needs it")
        try:
            return sets, self.normalize(target)
        except FormulaError as error:
            with suppress(FormulaError):
                return sets, self.normalize(respell_nominal(target))
            raise InputError(f"target: {error}") from None

    def _match(
        self, completion: str, answer: Answer, sets: References, target: Formula | None
    ) -> Attempt:
        k = self._config.k
        rank, status = self._matcher.rank(answer.sets[:k], sets)
        if rank is None:
            status = answer.problem or status
        return Attempt(completion, answer, sets, target, rank, status, k, self._matcher.candidates)

    def _pay(self, attempt: Attempt) -> Score:
        total = 0.0
        components = {}
        for label, reward, weight, is_tie_breaker in self._terms:
            try:
                value = reward(attempt)
            except PluginError:
                raise
            except Exception as error:
                raise PluginError(f"the reward {label!r} failed: {error!r}") from error
            if not isinstance(value, float | Real) or not math.isfinite(value):
                raise PluginError(f"the reward {label!r} returned {value!r}, not a finite number")
            if is_tie_breaker and not 0 <= value <= 1:
                raise PluginError(f"the tie-breaker {label!r} returned {value}, outside 0 to 1")
            components[label] = value = float(value)
            total += weight * value
        if not math.isfinite(total):
            raise ConfigError(f"the weighted sum of {components} overflows")
        return Score(total, attempt.rank, attempt.status, components)

    def __reduce__(self) -> tuple[Any, ...]:
        # Classes pickle by name, which the module or object that offered them may not.
        classes = list(dict.fromkeys(type(component) for component in self._components))
        return _restore, (self._config.model_dump(), classes, self._name)

    def __repr__(self) -> str:
        return f"<Scorer {self._name} {self._fingerprint}>"


def _restore(config: Mapping[str, Any], classes: list[type[Component]], name: str) -> Scorer:
    scorer = Scorer(config, plugins=classes)
    scorer._name = name
    return scorer


def _constraint(registry: Registry, choice: Choice) -> Check:
    reward = registry.rewards.build(choice.name, choice.options)
    if not isinstance(reward, Check):
        raise ConfigError(f"constraints: {choice.name!r} judges no single set; list it under terms")
    return reward


def _build_terms(registry: Registry, config: Config) -> tuple[_Term, ...]:
    # The smallest step between ranks is 1/(K(K-1)), so all tie-breakers together can't bridge it.
    rank_weight = sum(term.weight for term in config.terms if term.name == "reciprocal_rank")
    budget = (abs(rank_weight) or 1) / max(config.k, 10) ** 2
    total = sum(term.weight for term in config.tie_breakers)
    return tuple(
        _Term(
            term.label or term.name,
            registry.rewards.build(term.name, term.options),
            budget * term.weight / total if is_tie_breaker else term.weight,
            is_tie_breaker,
        )
        for terms, is_tie_breaker in ((config.terms, False), (config.tie_breakers, True))
        for term in terms
    )


def _fingerprint(config: Config, components: list[Component], weights: Mapping[str, float]) -> str:
    description = {
        "k": config.k,
        "ignore": sorted(set(config.ignore)),
        "require_reasoning_end": config.require_reasoning_end,
        "components": [[component.name, component.model_dump()] for component in components],
        "weights": list(weights.items()),
    }
    text = json.dumps(description, sort_keys=True, default=_canonical)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _canonical(value: object) -> object:
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)
