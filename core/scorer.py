"""`Scorer`: a config made ready to score completions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from os import PathLike
from types import MappingProxyType
from typing import Any

from ..chemistry.formula import Formula, FormulaError
from ..errors import ConfigError, InputError, PluginError
from ..files.cells import is_empty
from ..parsers import limits
from ..parsers.answers.answer import Answer, Status, goes_on
from ..parsers.answers.endings import until_end
from ..parsers.answers.reasoning import split_reasoning, usual_reply
from ..parsers.component import Component
from ..parsers.formulas.targets import TargetReading
from ..rewards.attempt import Attempt, Precedents
from ..rewards.trials import Trials
from .asked import NOT_SAID, PARSERS, Asked
from .chain import NormalizerChain
from .config import Choice, Config, ConfigSource, load_config
from .credit import SetCredit, set_credits, spans_in
from .fingerprint import fingerprint, first_fingerprints
from .matching import Matcher, ReadReferences, References, as_sets
from .precedents import PrecedentReader
from .references import FullLabel, Reference, is_plain, read_full_label
from .registry import Registry
from .replies import Turn, read_reply
from .terms import build_constraint, build_terms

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


# The successful and the failed sets, the target's reading if it is needed, its text, and what else
# the row holds. A plain tuple, since one is built for every answer.
_Row = tuple[References, References, TargetReading | None, str | None, Trials, Precedents, Asked]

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
        names = [plugin for plugin in plugins if isinstance(plugin, str | PathLike)]
        self._config, self._name = load_config(config, overrides, names)
        config = self._config
        registry = Registry([*config.plugins, *(each for each in plugins if each not in names)])
        normalizers = [registry.normalizers.build(c.name, c.options) for c in config.normalizers]
        constraints = [build_constraint(registry, choice) for choice in config.constraints]
        self._parser = registry.parsers.build(config.parser.name, config.parser.options)
        self._terms = build_terms(registry, config)
        self._chain = NormalizerChain(normalizers)
        self._matcher = Matcher(self._chain, config.ignore, constraints)

        rewards = [term.reward for term in self._terms]
        self._target_users = [r.name for r in (*rewards, *constraints) if r.needs_target]
        self._needs_references = all(reward.needs_references for reward in rewards)
        self._precedent_users = [reward.name for reward in rewards if reward.needs_precedents]
        self._precedents = PrecedentReader(self._matcher.read_stored_set)
        self._needs_conditions = any(reward.needs_conditions for reward in rewards)
        if self._needs_conditions and config.parser.name in ("fenced", "lenient"):
            raise ConfigError(
                f"the parser {config.parser.name!r} reads no temperature or atmosphere, so their "
                "terms would always be 0. Use the parser 'conditions'"
            )
        self._components = [*normalizers, self._parser, *rewards, *constraints]
        self._fingerprint = fingerprint(config, self._components, self.weights)
        # Classes pickle by name, which the module or object that offered them may not. Those that
        # the config's plugins bring are loaded again by those.
        classes = dict.fromkeys(map(type, self._components))
        self._classes = [each for each in classes if each not in registry.from_named_plugins]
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
        """A short hash of the config. Equal ones pay alike."""
        return self._fingerprint

    def _had_fingerprint(self, stored: str) -> bool:
        """Whether this or an earlier release would have stored that for the same config."""
        first = first_fingerprints(self._config, self._components, self.weights)
        return stored in (self._fingerprint, *first)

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
        """Whether any term pays for a temperature or an atmosphere."""
        return self._needs_conditions

    def with_options(self, **overrides: Any) -> "Scorer":
        """A scorer with the same name and plugins, and those keys of the config replaced."""
        return _restore(self._config.stated() | overrides, self._classes, self._name)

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
        """`lenient`, with this scorer's K, normalizers, and parser unless that is `fenced`."""
        parser = self._config.parser
        changes = {"terms": ["reciprocal_rank"], "tie_breakers": [], "constraints": []}
        scorer = self.with_options(
            **changes, parser="lenient" if parser.name == "fenced" else parser
        )
        is_preset = dict(scorer._config) == dict(Config(parser=Choice(name="lenient")))
        scorer._name = "lenient" if is_preset else "lenient (modified)"
        return scorer

    def normalize(self, text: str) -> Formula:
        """Read one precursor, or raise `FormulaError`."""
        if not isinstance(text, str):
            raise FormulaError(f"a formula must be a string, not {text!r:.80}")
        return self._chain.read(text)

    def read_stored(self, text: str) -> Formula:
        """Read a dataset's precursor, where a likely slip only earns a notice."""
        return self._chain.read_stored(text)

    def read_target(self, text: str, *, stored: bool = False) -> TargetReading:
        """Read a target, or raise `FormulaError`. `stored` is as for `read_stored`."""
        return self._chain.read_target(text, stored)

    def read_references(self, references: AnyReferences) -> ReadReferences:
        """The successful sets as formulas. They may stand for `references` in any call."""
        label = _label(references, None)
        precedents = self._read_precedents(label.precedents)
        sets = self._matcher.read_references(label.references)
        return ReadReferences(*sets, precedents, label.asked)

    def check(self, references: AnyReferences, target: str | None = None) -> None:
        """Raise now the `InputError` that scoring this row would raise."""
        self.following(self._read_row(references, target)[-1])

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
        scorer = self.following(row[-1])
        return scorer._pay(scorer._read(completion, row, truncated)[0])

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
        scorer = self.following(row[-1])
        attempt, reply = scorer._read(completion, row, truncated)
        score = scorer._pay(attempt)

        def pay(shorter: Attempt) -> float:
            paid = score if shorter is attempt else scorer._pay(shorter)
            return paid.reward if term is None else paid.components[term]

        # Padding that was cut out of the middle would shift every place.
        is_whole = not isinstance(completion, str) or completion.startswith(attempt.completion)
        spans = spans_in(attempt, reply, scorer._parser.name) if is_whole else []
        sets = set_credits(attempt, pay, spans)
        return CreditedScore(score.reward, score.rank, score.status, score.components, sets)

    def score_sets(self, sets: Sets, references: AnyReferences, target: str | None = None) -> Score:
        """Score ranked sets that are already parsed, as if they stood alone in a code fence."""
        row = self._read_row(references, target)
        scorer = self.following(row[-1])
        return scorer._pay(scorer._match("", _as_answer(sets), row))

    def attempt_sets(
        self, sets: Sets, references: AnyReferences, target: str | None = None
    ) -> Attempt:
        """What the reward terms see in `score_sets`."""
        row = self._read_row(references, target)
        return self.following(row[-1])._match("", _as_answer(sets), row)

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
        return self.following(row[-1])._read(completion, row, truncated)[0]

    def _read(
        self, completion: Completion, row: _Row, truncated: bool | None
    ) -> tuple[Attempt, str]:
        """The attempt, and the text that the parser was given."""
        if not isinstance(completion, str):
            turn = _turn(completion)
            completion, truncated = turn.text, turn.truncated or truncated
        reply = None if self._config.reasoning_markers else usual_reply(completion)
        if reply is not None and len(completion) <= limits.MAX_COMPLETION_LENGTH:
            answer = self._parse(reply, row[3])
        else:
            completion, reply, answer = self._read_marked(completion, row[3], truncated)
        attempt = self._match(completion, answer, row)
        if truncated and attempt.status is Status.NO_ANSWER:
            attempt.status = Status.TRUNCATED
        return attempt, reply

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
        _, reply = split_reasoning(text, config.require_reasoning_end, config.reasoning_markers)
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

    def _read_row(self, references: AnyReferences, target: str | None) -> _Row:
        if target is not None and not isinstance(target, str):
            raise InputError(f"a target must be a string, not {target!r:.80}")
        sets: References
        precedents, asked = None, NOT_SAID
        if is_plain(references):
            sets, failed, trials = self._matcher.read_references(references)
        elif isinstance(references, ReadReferences):
            sets, failed, trials = references, references.failed, references.trials
            precedents, asked = references.precedents, references.asked
        else:
            label = _label(references, target)
            sets, failed, trials = self._matcher.read_references(label.references)
            precedents, target = self._read_precedents(label.precedents), label.target or target
            asked = label.asked
        if precedents is None:
            if self._precedent_users:
                raise InputError(_NO_PRECEDENTS.format(self._precedent_users[0]))
            precedents = {}
        if not sets and not failed and self._needs_references:
            raise InputError("there are no references, so every reward would be 0")
        if not self._target_users:
            return sets, failed, None, target, trials, precedents, asked
        if not target:
            raise InputError(f"the target is missing, and {self._target_users[0]!r} needs it")
        try:
            reading = self._chain.read_target(target, stored=True)
        except FormulaError as error:
            raise InputError(f"target: {error}") from None
        return sets, failed, reading, target, trials, precedents, asked

    def _read_precedents(self, cell: object) -> Precedents | None:
        return self._precedents.read(cell) if self._precedent_users and not is_empty(cell) else None

    def _match(self, completion: str, answer: Answer, row: _Row) -> Attempt:
        sets, failed, target, _, trials, precedents, _ = row
        k = self._config.k
        rank, status, read = self._matcher.rank(answer.sets[:k], sets)
        if rank is None:
            status = answer.problem or status
        return Attempt(
            completion,
            answer,
            sets,
            target.formula if target else None,
            rank,
            status,
            k,
            partial(self._matcher.candidates, read),
            None,
            failed,
            trials,
            precedents,
            target.doped if target else None,
        )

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
        return _restore, (self._config.stated(), self._classes, self._name)

    def __repr__(self) -> str:
        return f"<Scorer {self._name} {self._fingerprint}>"


def _restore(config: Mapping[str, Any], classes: list[type[Component]], name: str) -> Scorer:
    scorer = Scorer(config, plugins=classes)
    scorer._name = name
    return scorer


def _as_answer(sets: Sets) -> Answer:
    return Answer(as_sets(sets, "predictions"), fenced=True)


def _label(references: AnyReferences, target: str | None) -> FullLabel:
    if isinstance(references, FullLabel):
        return references
    return FullLabel([]) if is_empty(references) else read_full_label(references, target)


def _turn(messages: object) -> Turn:
    if isinstance(messages, bytes) or not isinstance(messages, Iterable):
        raise InputError(f"a completion must be a string or chat messages, not {messages!r:.80}")
    return read_reply(messages)
