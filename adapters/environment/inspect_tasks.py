"""Tasks for inspect_ai, which finds them by their entry point, as `synreason/NAME`."""

# inspect_ai is installed only in its own test environment, so mypy can't see its decorators.
# mypy: allow-untyped-decorators

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from statistics import fmean
from typing import Any

from ...extras import require
from ...files.pinned import download_pinned
from ...parsers.replies import was_cut_off
from ...rlef.benchmarks.catalog import BENCHMARKS
from ...rlef.benchmarks.folds import Chosen, merge
from ...rlef.benchmarks.running import KS, Exam
from ...rlef.dataset.examples import read_split
from ...rlef.dataset.writing import trl_row
from ...rlef.prompts.prompt import load_prompt
from ...scoring.accuracy import cutoffs, measures
from ...scoring.asked import read_asked
from ..scoring import cached_scorer
from .episode import TOOLS, SynthesisEnv, call_tool
from .literature import SearchIndex
from .wrapping import most_replies, trainer_rows

require("inspect_ai", "inspect")

from inspect_ai import Task, task  # pyright: ignore  # noqa: E402
from inspect_ai import scorer as scoring  # pyright: ignore  # noqa: E402
from inspect_ai.dataset import Sample  # pyright: ignore  # noqa: E402
from inspect_ai.model import ChatMessageTool, get_model  # pyright: ignore  # noqa: E402
from inspect_ai.solver import solver  # pyright: ignore  # noqa: E402
from inspect_ai.tool import ToolDef, ToolInfo  # pyright: ignore  # noqa: E402

_SEARCH = "search_literature"
# `-T tools=true` is all of them, and `-T tools=verify,run_experiment` those.
_Tools = bool | str | list[str]
# The arguments of `SynthesisEnv`, but for its data.
_Options = dict[str, Any]


@task
def precursors(
    data: str = "data",
    split: str = "test",
    tools: _Tools = False,
    reward: str = "lenient",
    max_turns: int = 20,
) -> Any:
    """A split of a prepared dataset."""
    options = _options(tools, reward, max_turns)
    systems = {each.target: each.system for each in read_split(data, split, cached_scorer(reward))}
    # As in `evaluate`, a target whose recipes all failed is left out.
    rows = [row for row in trainer_rows(data, split) if row["references"]]
    samples = [_sample(row, system=systems[row["target"]]) for row in rows]
    return Task(samples, solver=episode(options, lambda _: data), scorer=accuracy(options))


def _benchmark_task(name: str) -> Any:
    @task(name=name.replace("-", "_"))
    def benchmark(
        fold: int | None = None,
        prompt: str = "paper",
        tools: _Tools = False,
        reward: str = "lenient",
        max_turns: int = 20,
    ) -> Any:
        """A benchmark's test targets. Each searches the training split of its own fold."""
        options, template = _options(tools, reward, max_turns), load_prompt(prompt)
        chosen = Chosen(name, fold, cached_scorer(reward), download_pinned)
        reader, exam = chosen.scorer.reader, Exam(chosen, None, 0)
        questions = defaultdict(list)
        for each in exam.questions:
            questions[each.fold, (each.example or each).target].append([*map(sorted, each.answers)])
        samples = [
            _sample(trl_row(e, template), system=e.system, fold=n, questions=questions[n, e.target])
            for n in chosen.folds
            for e in merge(chosen.reports(n, "test"), reader)[0]
        ]

        @cache
        def literature(number: int) -> SearchIndex:
            return SearchIndex(merge(chosen.reports(number, "train"), reader)[0], chosen.scorer)

        asked = sum(len(each.metadata["questions"]) for each in samples) / len(exam.questions)
        scorers = [accuracy(options), by_the_authors_rule(options, name, asked)]
        return Task(samples, solver=episode(options, literature), scorer=scorers)

    return benchmark


synthgpt, msp_llm, prein2025 = map(_benchmark_task, ("synthgpt", "msp-llm", "prein2025"))


def _options(tools: _Tools, reward: str, max_turns: int) -> _Options:
    names = [tools] if isinstance(tools, str) else TOOLS if tools is True else tools or ()
    return {"tools": list(names), "reward": reward, "max_turns": max_turns}


def _sample(row: Mapping[str, Any], **further: Any) -> Any:
    kept = {name: value for name, value in row.items() if name not in ("prompt", "label")}
    metadata = {"row": kept, "fold": None, **further}
    return Sample(row["prompt"], target=json.dumps(row["references"]), metadata=metadata)


@solver
def episode(options: _Options, data_of: Callable[[int], str | SearchIndex]) -> Any:
    """inspect's own loop would answer bad calls itself, and count no turn for them."""
    blank = _without_search(options)
    described = (ToolDef(getattr(blank, name)) for name in options["tools"])
    tools = [
        ToolInfo(name=t.name, description=t.description, parameters=t.parameters) for t in described
    ]

    async def solve(state: Any, generate: Any) -> Any:
        data = data_of(state.metadata["fold"]) if _SEARCH in options["tools"] else None
        env = SynthesisEnv(data, **options)
        env.reset(**state.metadata["row"])
        for _ in range(most_replies(env.turns_left) if tools else 1):
            state.output = await get_model().generate(state.messages, tools)
            state.messages.append(state.output.message)
            if not (calls := state.output.message.tool_calls):
                break
            for call in calls:
                reply = call_tool(env, call.function, call.arguments)
                told = ChatMessageTool(content=reply, tool_call_id=call.id, function=call.function)
                state.messages.append(told)
        return state

    return solve


def _without_search(options: _Options) -> SynthesisEnv:
    """A search takes a turn, here as an unknown tool, and changes nothing else."""
    others = [name for name in options["tools"] if name != _SEARCH]
    return SynthesisEnv(None, options["reward"], tools=others, max_turns=options["max_turns"])


def _replay(state: Any, options: _Options) -> tuple[SynthesisEnv, list[Any], bool | None]:
    """From the messages alone, so that a limit, another solver or `inspect score` loses nothing."""
    env = _without_search(options)
    env.reset(**state.metadata["row"])
    turns = [each for each in state.messages if each.role == "assistant" and each.source != "input"]
    for call in (call for turn in turns for call in turn.tool_calls or ()):
        call_tool(env, call.function, call.arguments)
    reason = state.output.stop_reason if state.output.choices else None
    answer = [turn.model_dump(include={"role", "content"}) for turn in turns[-1:]]
    return env, answer, reason == "model_length" or was_cut_off(reason)


@scoring.scorer(metrics={"*": [scoring.mean(), scoring.stderr(cluster="system")]})
def accuracy(options: _Options) -> Any:
    """The reward, and the figures that `evaluate` calls any_recipe."""

    async def score(state: Any, target: Any) -> Any:
        env, answer, truncated = _replay(state, options)
        reward = env.get_reward(answer, truncated=truncated)
        k = env.scorer.following(read_asked(state.metadata["row"].get)).config.k
        figures = {"reward": reward, **measures(env.score.rank, cutoffs(k))}
        details = {"fingerprint": env.scorer.fingerprint, **env.score.components}
        return scoring.Score(value=figures, explanation=str(env.score.status), metadata=details)

    return score


@scoring.metric
def of_questions() -> Any:
    """A target weighs as much as its questions, and those that can't be asked are misses."""

    def weighted(scores: list[scoring.SampleScore]) -> float:
        shares = [each.score.as_float() * each.score.metadata["asked"] for each in scores]
        return fmean(shares, [len(each.sample_metadata["questions"]) for each in scores])

    return weighted


@scoring.scorer(metrics={"*": [of_questions()]})
def by_the_authors_rule(options: _Options, name: str, asked: float) -> Any:
    """The figures of `synreason benchmark`. `asked` is the share of questions that can be read."""

    async def score(state: Any, target: Any) -> Any:
        env, answer, truncated = _replay(state, options)
        row, spell = state.metadata["row"], BENCHMARKS[name].spell
        lenient = env.scorer.for_evaluation().following(read_asked(row.get))
        written = lenient.parse(answer, row["target"], truncated=truncated).sets[: lenient.config.k]
        tried = [spell(each.entries, lenient.reader) for each in env.experiments]
        listed = tried + [s for each in written if (s := spell(each, lenient.reader)) not in tried]
        del listed[lenient.config.k :]
        figures = [
            measures(next((n for n, s in enumerate(listed, 1) if sorted(s) in right), None), KS)
            for right in state.metadata["questions"]
        ]
        means = {f"top_{k}": fmean(each[f"top_{k}"] for each in figures) for k in KS}
        return scoring.Score(value=means, metadata={"asked": asked})

    return score
