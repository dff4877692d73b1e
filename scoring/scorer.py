"""`Scorer`: a config made ready to score completions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from os import PathLike
from types import MappingProxyType
from typing import Any, NamedTuple

from ..chemistry.formula import Formula, FormulaError
from ..component import Choice, ScoringComponent
from ..errors import ConfigError, InputError, PluginError
from ..files.cells import is_empty
from ..parsers import limits
from ..parsers.answers.answer import Answer, Status, finished_part, goes_on
from ..parsers.answers.reasoning import opens_as_granite, split_reasoning, usual_reply
from ..parsers.answers.tags import until_end
from ..parsers.base import Parser
from ..parsers.formula_reader import FormulaReader
from ..parsers.formulas.targets import TargetReading
from ..parsers.replies import Turn, read_reply
from ..rewards.attempt import Attempt
from ..rewards.base import Check, Reward
from .asked import NOT_SAID, PARSERS, Asked
from .config import Config, ConfigSource, Term, load_config
from .credit import SetCredit, set_credits, spans_in
from .fingerprint import fingerprint
from .matching import Matcher, ReadReferences, as_sets
from .plugins import Registry
from .precedents import PrecedentReader
from .references import GroundTruth, Reference, is_plain, read_truth

Sets = Iterable[Iterable[str]]
# Text, one chat message, or a conversation.
Completion = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]
# Sets, `Reference`s or objects, a single set, a dataset's whole row, or any of these as text.
AnyReferences = Iterable[Any] | Reference | None

# Float first, since asking an abstract class is slow.
_NUMBERS = (float, Real)


@dataclass(frozen=True, slots=True)
class Score:
    """One completion's reward, and why."""

    reward: float
    # The 1-based place of the first set that matches a reference.
    rank: int | None
    status: Status
    # Each term's own value, before its weight.
    components: dict[str, float]


@dataclass(frozen=True, slots=True)
class CreditedScore(Score):
    """A score, with what each of the K places of the list gained and where it stands."""

    sets: tuple[SetCredit, ...]


class _WeightedTerm(NamedTuple):
    label: str
    reward: Reward
    weight: float
    is_tie_breaker: bool


_NO_PRECEDENTS = (
    "the row has no precedents, and {!r} needs them. `synreason data prepare` writes them into "
    "each row; pass them on beside the references"
)


class Scorer:
    """Scores completions under one config. Reusable, picklable and thread-safe.

    `config` is a preset's name, a mapping, a TOML, YAML or JSON file, or a `Config`; keyword
    arguments replace its keys. `plugins` are component classes, modules or objects with hooks, or
    the names of modules or of Python files.
    """

    def __init__(
        self, config: ConfigSource = "paper", *, plugins: Iterable[object] = (), **overrides: Any
    ) -> None:
        plugins = [plugins] if isinstance(plugins, str | PathLike) else list(plugins)
        self._config, self._name, self._registry = load_config(config, overrides, plugins)
        config, registry = self._config, self._registry
        normalizers = [registry.normalizers.build(c.name, c.options) for c in config.normalizers]
        constraints = [_build_constraint(registry, choice) for choice in config.constraints]
        self._parser = registry.parsers.build(config.parser.name, config.parser.options)
        self._terms = _build_terms(registry, config)
        self._reader = FormulaReader(normalizers)
        self._matcher = Matcher(self._reader, config.ignore, constraints)

        rewards = [term.reward for term in self._terms]
        self._target_users = [r.name for r in (*rewards, *constraints) if r.needs_target]
        self._needs_references = all(reward.needs_references for reward in rewards)
        self._precedent_users = [reward.name for reward in rewards if reward.needs_precedents]
        self._precedents = PrecedentReader(self._matcher.read_stored_set)
        if self.needs_conditions and self._parser.gives_conditions is False:
            raise ConfigError(
                f"the parser {config.parser.name!r} reads no temperature or atmosphere, so their "
                "terms would always be 0. Use the parser 'conditions', or one that sets "
                "gives_conditions = True"
            )
        self._components = (*normalizers, self._parser, *rewards, *constraints)
        self._fingerprint = fingerprint(config, self._components, self.weights)
        self._followers: dict[Asked, Scorer] = {}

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
        """A short hash of the config. Equal ones reward alike."""
        return self._fingerprint

    @property
    def reader(self) -> FormulaReader:
        """Reads formulas with this config's normalizers."""
        return self._reader

    @property
    def parser(self) -> Parser:
        """The config's parser."""
        return self._parser

    @property
    def components(self) -> tuple[ScoringComponent, ...]:
        """The config's normalizers, parser, terms and constraints."""
        return self._components

    @property
    def registry(self) -> Registry:
        """All that this scorer's plugins offer, whether or not its config names it."""
        return self._registry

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

    @property
    def needs_precedents(self) -> bool:
        """Whether scoring a row without its `precedents` is an error."""
        return bool(self._precedent_users)

    @property
    def needs_conditions(self) -> bool:
        """Whether any term rewards a temperature or an atmosphere."""
        return any(term.reward.needs_conditions for term in self._terms)

    @property
    def needs_experiments(self) -> bool:
        """Whether any term reads a row's failures, yields or firings."""
        return any(term.reward.needs_experiments for term in self._terms) or self.needs_conditions

    def with_options(self, **overrides: Any) -> "Scorer":
        """A scorer with the same name and plugins, and those keys of the config replaced."""
        return _restore(self._config.stated() | overrides, self._registry.unnamed, self._name)

    def following(self, asked: Asked) -> "Scorer":
        """The scorer for a row: with the K and the format of its prompt, unless the config's own.

        Raises `InputError` if the config's parser can't read that format.
        """
        if asked is NOT_SAID:
            return self
        if (follower := self._followers.get(asked)) is None:
            changes: dict[str, Any] = {}
            stated, (k, form) = self._config.model_fields_set, asked
            if k not in (None, self._config.k) and "k" not in stated:
                changes["k"] = k
            if form and self._parser.formats is not None and form not in self._parser.formats:
                if "parser" in stated:
                    raise InputError(
                        f"the prompt asks for the answer_format {form!r}, which the parser "
                        f"{self._parser.name!r} can't read. Use the parser {PARSERS[form]!r}"
                    )
                changes["parser"] = PARSERS[form]
            follower = self._followers[asked] = self.with_options(**changes) if changes else self
        return follower

    def following_all(self, rows: Iterable[Asked]) -> "Scorer":
        """The scorer that speaks for several rows in a report: the one with the largest K."""
        followers = map(self.following, set(rows))
        return max(followers, key=lambda each: (each.config.k, each.fingerprint), default=self)

    def for_evaluation(self) -> "Scorer":
        """`lenient`, with this scorer's K and normalizers, and its parser if that reads more."""
        changes = {"terms": ["reciprocal_rank"], "tie_breakers": [], "constraints": []}
        parser = self._parser.lenient_counterpart() or self._config.parser
        scorer = self.with_options(**changes, parser=parser)
        is_preset = dict(scorer._config) == dict(Config(parser=Choice(name="lenient")))
        scorer._name = "lenient" if is_preset else "lenient (modified)"
        return scorer

    def normalize(self, text: str) -> Formula:
        """Read one precursor, or raise `FormulaError`."""
        return self._reader.read(text)

    def read_stored(self, text: str) -> Formula:
        """Read a dataset's precursor, where a likely slip only earns a notice."""
        return self._reader.stored.read(text)

    def read_target(self, text: str) -> TargetReading:
        """Read a target, or raise `FormulaError`."""
        return self._reader.read_target(text)

    def read_references(self, references: AnyReferences) -> ReadReferences:
        """The references as formulas. They may stand for `references` in any call."""
        return self._read_truth(references, None)

    def check(self, references: AnyReferences, target: str | None = None) -> None:
        """Raise now the `InputError` that scoring this row would raise."""
        self.following(self._read_row(references, target).asked)

    def parse(
        self, completion: Completion, target: str | None = None, *, truncated: bool | None = False
    ) -> Answer:
        """What the parser finds after the reasoning, with no references to compare it with."""
        return self._parse_completion(completion, target, truncated)[2]

    def score(
        self,
        completion: Completion,
        references: AnyReferences,
        target: str | None = None,
        *,
        truncated: bool | None = False,
    ) -> Score:
        """Score a model's reply. `truncated` says if it was cut off, and None that nobody knows."""
        row = self._read_row(references, target)
        scorer = self if row.asked is NOT_SAID else self.following(row.asked)
        return scorer.score_attempt(scorer._read(completion, row, truncated)[0])

    def credit(
        self,
        completion: Completion,
        references: AnyReferences,
        target: str | None = None,
        *,
        truncated: bool | None = False,
        term: str | None = None,
    ) -> CreditedScore:
        """The score, what each set adds to its reward or to one `term`, and where each stands."""
        row = self._read_row(references, target)
        scorer = self.following(row.asked)
        attempt, reply = scorer._read(completion, row, truncated)
        score = scorer.score_attempt(attempt)

        def value_of(shorter: Attempt) -> float:
            own = score if shorter is attempt else scorer.score_attempt(shorter)
            return own.reward if term is None else own.components[term]

        # Padding that was cut out of the middle would shift every place.
        is_whole = not isinstance(completion, str) or completion.startswith(attempt.completion)
        spans = spans_in(attempt, reply, scorer._parser.name) if is_whole else []
        sets = set_credits(attempt, value_of, spans)
        return CreditedScore(score.reward, score.rank, score.status, score.components, sets)

    def score_sets(self, sets: Sets, references: AnyReferences, target: str | None = None) -> Score:
        """Score ranked sets that are already parsed, as if they stood alone in a code fence."""
        row = self._read_row(references, target)
        scorer = self.following(row.asked)
        return scorer.score_attempt(scorer._match("", _as_answer(sets), row))

    def attempt_sets(
        self, sets: Sets, references: AnyReferences, target: str | None = None
    ) -> Attempt:
        """What the reward terms see in `score_sets`."""
        row = self._read_row(references, target)
        return self.following(row.asked)._match("", _as_answer(sets), row)

    def attempt(
        self,
        completion: Completion,
        references: AnyReferences,
        target: str | None = None,
        *,
        truncated: bool | None = False,
    ) -> Attempt:
        """What the reward terms see: the answer, its sets as formulas, and the first match."""
        row = self._read_row(references, target)
        return self.following(row.asked)._read(completion, row, truncated)[0]

    def _read(
        self, completion: Completion, row: ReadReferences, truncated: bool | None
    ) -> tuple[Attempt, str]:
        """The attempt, and the text that the parser was given."""
        text, reply, answer, truncated = self._parse_completion(completion, row.target, truncated)
        attempt = self._match(text, answer, row)
        if truncated and attempt.status is Status.NO_ANSWER:
            attempt.status = Status.TRUNCATED
        return attempt, reply

    def _parse_completion(
        self, completion: Completion, target: str | None, truncated: bool | None
    ) -> tuple[str, str, Answer, bool | None]:
        """As `_read_marked`, and whether it was cut off, which chat messages may show."""
        if not isinstance(completion, str):
            turn = _turn(completion)
            completion, truncated = turn.text, turn.truncated or truncated
        reply = None if self._config.reasoning_markers else usual_reply(completion)
        if reply is not None and len(completion) <= limits.MAX_COMPLETION_LENGTH:
            text, answer = completion, self._parse(reply, target)
        else:
            text, reply, answer = self._read_marked(completion, target, truncated)
        return text, reply, finished_part(answer, reply) if truncated else answer, truncated

    def _read_marked(
        self, completion: str, target: str | None, truncated: bool | None
    ) -> tuple[str, str, Answer]:
        """The completion up to its end-of-text token, the reply after reasoning, and its answer."""
        text = until_end(completion)
        if len(completion if text is None else text) > limits.MAX_COMPLETION_LENGTH:
            return completion, "", Answer(problem=Status.TOO_LONG)
        if text is None:
            return completion, "", Answer(problem=Status.OVER_LIMIT)
        config = self._config
        must_end = config.require_reasoning_end or bool(truncated and opens_as_granite(text))
        _, reply = split_reasoning(text, must_end, config.reasoning_markers)
        if reply is None:
            return text, "", Answer(problem=Status.TRUNCATED if text.strip() else Status.NO_ANSWER)
        answer = self._parse(reply, target)
        # An end-of-text token shows that the model stopped by itself.
        has_stopped = len(text) < len(completion) and completion.startswith(text)
        may_be_cut = not has_stopped if truncated is None else truncated
        if may_be_cut and goes_on(answer, reply) and self._may_be_reasoning(text):
            return text, "", Answer(problem=Status.TRUNCATED)
        return text, reply, answer

    def _may_be_reasoning(self, text: str) -> bool:
        """Whether nothing rules out that a template opened reasoning, which the text never ends."""
        config = self._config
        if "require_reasoning_end" in config.model_fields_set:
            return False
        return split_reasoning(text, True, config.reasoning_markers)[1] is None

    def _parse(self, text: str, target: str | None) -> Answer:
        try:
            answer = self._parser(text, target)
        except Exception as error:
            raise PluginError(f"the parser {self._parser.name!r} failed: {error!r}") from error
        if not isinstance(answer, Answer):
            raise PluginError(f"the parser {self._parser.name!r} must return an Answer")
        return answer

    def _read_row(self, references: AnyReferences, target: str | None) -> ReadReferences:
        """With all that this config's terms need."""
        if target is not None and not isinstance(target, str):
            raise InputError(f"a target must be a string, not {target!r:.80}")
        if is_plain(references):
            row = self._matcher.read_references(references)
            row.target = target
        else:
            row = self._read_truth(references, target)
        if row.precedents is None and self._precedent_users:
            raise InputError(_NO_PRECEDENTS.format(self._precedent_users[0]))
        if not row.sets and not row.failed and self._needs_references:
            raise InputError("there are no references, so every reward would be 0")
        if self._target_users:
            if not row.target:
                raise InputError(f"the target is missing, and {self._target_users[0]!r} needs it")
            try:
                row.reading = self._reader.stored.read_target(row.target)
            except FormulaError as error:
                raise InputError(f"target: {error}") from None
        return row

    def _read_truth(self, given: AnyReferences, target: str | None) -> ReadReferences:
        """A new one each time, for the caller to fill in."""
        if isinstance(given, ReadReferences):
            return given.for_target(target)
        if not isinstance(given, GroundTruth):
            given = GroundTruth([]) if is_empty(given) else read_truth(given, target)
        row = self._matcher.read_references(given.references)
        row.asked, row.target = given.asked, given.target or target
        if self._precedent_users and not is_empty(given.precedents):
            row.precedents = self._precedents.read(given.precedents)
        return row

    def _match(self, completion: str, answer: Answer, row: ReadReferences) -> Attempt:
        k, target = self._config.k, row.reading
        rank, status, read = self._matcher.rank(answer.sets[:k], row.sets)
        if rank is None:
            status = answer.problem or status
        return Attempt(
            completion,
            answer,
            row.sets,
            target.formula if target else None,
            rank,
            status,
            k,
            partial(self._matcher.candidates, read),
            None,
            row.failed,
            row.trials,
            row.precedents or {},
            target.doped if target else None,
        )

    def score_attempt(self, attempt: Attempt) -> Score:
        """Add up the terms, for sets that are already matched."""
        total = 0.0
        components = {}
        for label, reward, weight, is_tie_breaker in self._terms:
            try:
                value = reward(attempt)
            except PluginError:
                raise
            except Exception as error:
                raise PluginError(f"the reward {label!r} failed: {error!r}") from error
            if not isinstance(value, _NUMBERS) or not math.isfinite(value):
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
        return _restore, (self._config.stated(), self._registry.unnamed_classes(), self._name)

    def __repr__(self) -> str:
        return f"<Scorer {self._name} {self._fingerprint}>"


def _restore(config: Mapping[str, Any], plugins: Sequence[object], name: str) -> Scorer:
    scorer = Scorer(config, plugins=plugins)
    scorer._name = name
    return scorer


def _build_constraint(registry: Registry, choice: Choice) -> Check:
    reward = registry.rewards.build(choice.name, choice.options)
    if not isinstance(reward, Check):
        raise ConfigError(f"constraints: {choice.name!r} judges no single set; list it under terms")
    return reward


def _build_terms(registry: Registry, config: Config) -> tuple[_WeightedTerm, ...]:
    def built(term: Term, weight: float, is_tie_breaker: bool) -> _WeightedTerm:
        reward = registry.rewards.build(term.name, term.options)
        return _WeightedTerm(term.label or term.name, reward, weight, is_tie_breaker)

    terms = [built(term, term.weight, False) for term in config.terms]
    # The smallest step between ranks is 1/(K(K-1)), so all tie-breakers together can't bridge it.
    rank_weight = sum(term.weight for term in terms if term.reward.is_reciprocal_rank)
    budget = (abs(rank_weight) or 1) / max(config.k, 10) ** 2
    total = sum(term.weight for term in config.tie_breakers)
    return (*terms, *(built(t, budget * t.weight / total, True) for t in config.tie_breakers))


def _as_answer(sets: Sets) -> Answer:
    return Answer(as_sets(sets, "predictions"), fenced=True)


def _turn(messages: object) -> Turn:
    if isinstance(messages, bytes) or not isinstance(messages, Iterable):
        raise InputError(f"a completion must be a string or chat messages, not {messages!r:.80}")
    return read_reply(messages)
