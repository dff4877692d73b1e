"""`SynthesisEnv`: one episode at a time. The docstrings of its tools are their prompts."""

import functools
import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast

from ...chemistry.conditions import Conditions
from ...chemistry.formula import FormulaError
from ...errors import ConfigError, InputError
from ...files.cells import read_set
from ...files.settings import nearest
from ...files.source import PathLike
from ...files.text import excerpt
from ...files.writing import to_json
from ...scoring.matching import ReadReferences
from ...scoring.references import read_truth
from ...scoring.scorer import Completion, Score, Scorer
from ..columns import read_verl_truth
from ..scoring import ScorerSource, cached_scorer, metrics
from ..templates import scorer_after
from ..tools import make_verify, without_tokens
from .literature import SearchIndex, best_recipe, shared_literature
from .record import Experiment, after_experiments, formulas_of, replay
from .trl import is_called_by_trl, last_turn_in_trl

TOOLS = ("search_literature", "verify", "run_experiment")

_LONGEST_ERROR = 300
_LONGEST_SET = 10_000
_Tool = TypeVar("_Tool", bound=Callable[..., str])


def _tool(method: _Tool) -> _Tool:
    """Nothing checks a model's call against the signature, and trainers swallow what it raises."""
    signature = inspect.signature(method)

    @functools.wraps(method)
    def guarded(self: "SynthesisEnv", /, *given: object, **named: object) -> str:
        def run() -> str:
            try:
                signature.bind(self, *given, **named)
            except TypeError:
                names = " and ".join([*signature.parameters][1:])
                raise InputError(f"the arguments are {names}, not {excerpt([*named])}") from None
            return method(self, *given, **named)

        return self._take_turn(method.__name__, run)

    return cast(_Tool, guarded)


class SynthesisEnv:
    """A target to make, three tools, and the reward of the list that the episode makes.

    `data` is a prepared dataset, whose training split is searched; without it, there is no search.
    `reward` is a preset, a config or a `Scorer`, and `tools` names those to offer. Every tool call
    is one of `max_turns`. There are at most K experiments, or `max_experiments` if that is fewer.
    Instances are cheap, since those in one process share the dataset.
    """

    _known: ReadReferences | None
    _final: Score | None

    def __init__(
        self,
        data: PathLike | SearchIndex | None = None,
        reward: ScorerSource = "paper",
        *,
        tools: Iterable[str] | None = None,
        max_experiments: int | None = None,
        max_turns: int = 20,
        search_results: int = 3,
    ) -> None:
        if tools is None:
            tools = TOOLS[1:] if data is None else TOOLS
        named = [tools] if isinstance(tools, str) else list(tools)
        if unknown := [str(name) for name in named if name not in TOOLS]:
            raise ConfigError(f"there is no tool {unknown[0]!r}.{nearest(unknown[0], TOOLS)}")
        self.tools = tuple(name for name in TOOLS if name in named)
        self.scorer = reward if isinstance(reward, Scorer) else cached_scorer(reward)
        self._max_turns = _count("max_turns", max_turns, 0)
        self._results = _count("search_results", search_results, 1)
        most = max_turns if max_experiments is None else max_experiments
        self._max_experiments = _count("max_experiments", most, 0)
        self._literature: SearchIndex | None = None
        if "search_literature" in self.tools:
            if data is None:
                raise ConfigError("search_literature needs data, the folder of a prepared dataset")
            self._literature = (
                data if isinstance(data, SearchIndex) else shared_literature(data, self.scorer)
            )
        self._verify = make_verify(self.scorer)
        self._is_in_trl = is_called_by_trl()
        self._forget()
        self.__class__ = _offering(cast(Any, type(self)), self.tools)

    def reset(self, /, **row: Any) -> None:
        """Start an episode on a dataset's row, or on a `target` and its `references`."""
        self._forget()
        if "reward_model" in row and "references" not in row:
            truth = read_verl_truth(row["reward_model"], row.get("extra_info"))
        else:
            truth = read_truth(row.get("references", row.get("label")), row.get("target"), row)
        self.scorer.check(truth)
        if self._literature:
            try:
                self.scorer.reader.stored.read_target(truth.target or "")
            except FormulaError as error:
                raise InputError(f"search_literature needs the row's target: {error}") from None
        self._known = self.scorer.read_references(truth)

    @_tool
    def search_literature(self, target: str) -> str:
        """Find published recipes for the materials that are most like a target.

        Args:
            target: The formula of a material, such as BaTiO3.

        Returns:
            JSON with other materials and their precursors, nearest first.
        """
        assert self._literature is not None and self._row.target
        # As a formula, since the baseline would log a notice for each loose spelling.
        query = str(self.scorer.reader.read_target(target, quiet=True).material)
        found = self._literature.nearest(query, self._results, self._row.target)
        return to_json([best_recipe(each, self.scorer.needs_conditions) for each in found])

    @_tool
    def verify(self, target: str, precursors: list[str]) -> str:
        """Check that precursors can make an inorganic material: elements, charges and balance.

        Args:
            target: The formula of the material to make, such as BaTiO3.
            precursors: One set of starting materials, as formulas, such as ["BaCO3", "TiO2"].

        Returns:
            JSON that says whether the set passed, with its faults or its balanced equation.
        """
        return self._verify(target, precursors)

    @_tool
    def run_experiment(self, precursors: list[str], temperature_c: float | None = None) -> str:
        """Try to make the target from one set. It takes the next place in your ranked answer.

        Args:
            precursors: One set of starting materials, as formulas, such as ["BaCO3", "TiO2"].
            temperature_c: The firing temperature in °C.

        Returns:
            JSON with the outcome of the nearest recorded firing. "no record" is not a failure.
        """
        if not self.experiments_left:
            raise InputError("no experiments are left. Give your final answer")
        entries = _entries(precursors)
        if not (formulas := formulas_of(entries, self.scorer)):
            raise InputError('the set is empty. Give formulas, such as ["BaCO3", "TiO2"]')
        if isinstance(temperature_c, str):
            with suppress(ValueError):
                temperature_c = float(temperature_c)
        experiment = Experiment(entries, formulas, Conditions(temperature_c))
        for place, earlier in enumerate(self.experiments, start=1):
            if earlier.formulas == formulas and not self.scorer.needs_experiments:
                raise InputError(
                    f"that set was experiment {place}, and it counts at any temperature. "
                    "Try another set, or give your answer"
                )
            if (earlier.formulas, earlier.conditions) == (formulas, experiment.conditions):
                raise InputError(f"that was experiment {place}. Try another, or give your answer")
        self.experiments.append(experiment)
        return to_json(replay(experiment, self._row) | {"experiments_left": self.experiments_left})

    def get_reward(
        self, answer: Completion | None = None, *, truncated: bool | None = False, prompt: str = ""
    ) -> float:
        """End the episode with the model's last turn. Without one, give the reward as it stands.

        `truncated` is as in `Scorer.score`. `prompt` is the text after which the model first wrote,
        which shows whether its template opens the reasoning. In TRL, all three are the trainer's.
        """
        if answer is not None:
            if self._final:
                raise InputError("the episode already has its final answer. Call reset first")
            self._final = self._score(answer, truncated, prompt)
        elif self._is_in_trl and not self._final:
            turn = last_turn_in_trl(self)
            self._final = self._score(turn.reply, None, turn.prompt)
            for name, value in self.metrics.items():
                turn.log_metric(f"synreason/{name}", value)
        return self.score.reward

    @property
    def score(self) -> Score:
        """The reward with its rank, status and terms."""
        return self._final or self._score("", False, "")

    @property
    def metrics(self) -> dict[str, float]:
        """Numbers to log: those of every adapter, and the calls of each tool."""
        calls = {f"calls_{name}": float(self.calls.count(name)) for name in self.tools}
        return metrics(self.scorer, self.score) | calls

    @property
    def turns_left(self) -> int:
        return 0 if self._final else self._max_turns - len(self.calls)

    @property
    def experiments_left(self) -> int:
        k = self.scorer.following(self._row.asked).config.k
        return min(k, self._max_experiments) - len(self.experiments)

    @property
    def _row(self) -> ReadReferences:
        if self._known is None:
            raise ConfigError("there is no episode. Call reset with a row first")
        return self._known

    def _forget(self) -> None:
        # The tool of each turn, and the experiments that were run.
        self.calls: list[str] = []
        self.experiments: list[Experiment] = []
        self._known = None
        self._final = None
        self._fault: Exception | None = None

    def _take_turn(self, name: str, run: Callable[[], str]) -> str:
        _ = self._row
        try:
            if not self.turns_left:
                raise InputError("no turns are left. Give your final answer")
            self.calls.append(name if name in self.tools else "unknown")
            if name not in self.tools:
                offered = ", ".join(self.tools) or "none"
                raise InputError(f"there is no tool {excerpt(name)}. The tools are: {offered}")
            reply = run()
        except (InputError, FormulaError) as error:
            reply = to_json({"error": str(error)[:_LONGEST_ERROR]})
        except Exception as error:
            # A trainer would show it to the model and train on, so the reward raises it again.
            self._fault = error
            raise
        return without_tokens(reply)

    def _score(self, answer: Completion, truncated: bool | None, prompt: str) -> Score:
        if self._fault:
            raise self._fault
        scorer = scorer_after(self.scorer, prompt).following(self._row.asked)
        attempt = scorer.attempt(answer, self._row, truncated=truncated)
        if self.experiments:
            attempt = after_experiments(attempt, self.experiments, self._row, scorer)
        return scorer.score_attempt(attempt)


def call_tool(env: SynthesisEnv, name: str, arguments: object) -> str:
    """Make a call as a model wrote it, with any name, and arguments as an object or its JSON."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    if name in env.tools and isinstance(arguments, Mapping):
        return str(getattr(env, name)(**{str(key): each for key, each in arguments.items()}))

    def refuse() -> str:
        raise InputError(f"the arguments must be a JSON object, not {excerpt(arguments)}")

    return env._take_turn(name, refuse)


@functools.lru_cache(maxsize=64)
def _offering(kind: type[SynthesisEnv], tools: tuple[str, ...]) -> type[SynthesisEnv]:
    """TRL shows a model every public function of the class, and passes over properties."""
    off = {name: property(getattr(kind, name).__get__) for name in TOOLS if name not in tools}
    return type(kind.__name__, (kind,), off) if off else kind


def _count(name: str, value: object, least: int) -> int:
    if type(value) is not int or value < least:
        raise ConfigError(f"{name} is a whole number of at least {least}, not {excerpt(value)}")
    return value


def _entries(precursors: object) -> list[str]:
    if isinstance(precursors, str) and len(precursors) <= _LONGEST_SET:
        return read_set(precursors)
    if isinstance(precursors, list | tuple) and all(isinstance(each, str) for each in precursors):
        return list(precursors)
    raise InputError(f"precursors must be one flat list of formulas, not {excerpt(precursors)}")
