"""A task set for verifiers: the prompts of a training file, and the reward."""

# verifiers is installed only in its own test environment, so mypy can't see its classes.
# mypy: allow-subclassing-any, allow-untyped-decorators

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..extras import require
from ..files.reading import read_rows
from ..scoring.asked import Asked
from ..scoring.references import as_stored, read_truth
from ..scoring.scorer import Score, Scorer
from .columns import read_prompt
from .scoring import cached_chat, cached_scorer, metrics, read_sample

require("verifiers.v1", "verifiers")

import verifiers.v1 as vf  # pyright: ignore  # noqa: E402
from verifiers.v1.harnesses.null import NullHarness  # pyright: ignore  # noqa: E402

# verifiers runs the harness that a task set exports. This one is a plain chat; its default has a
# shell, with which the model could read the references.
ChatHarness = NullHarness

__all__ = ["ChatHarness", "SynthesisTaskset"]


class SynthesisData(vf.TaskData):
    references: list[list[str] | dict[str, Any]]
    target: str | None = None
    precedents: str | None = None
    sets_asked: int | None = None
    answer_format: str | None = None


class SynthesisTaskConfig(vf.TaskConfig):
    reward: str | dict[str, Any] = "paper"
    """A preset, a config file, or a config's keys."""
    tokenizer: str | None = None
    """The model's name or folder, whose chat template may open the reasoning."""
    chat_template_kwargs: dict[str, Any] | None = None


def task_scorer(config: SynthesisTaskConfig) -> Scorer:
    chat = cached_chat(config.tokenizer, config.chat_template_kwargs)
    return cached_scorer(config.reward, chat=chat)


def final_turn(trace: Any) -> Any:
    # Not `last_reply`, which leaves out the separated reasoning that some configs require.
    turns = [message.model_dump() for message in trace.assistant_messages[-1:]]
    return turns if trace.root_reply is None else trace.root_reply


class SynthesisTasksetConfig(vf.TasksetConfig):
    file: Path = Path("data/trl/train.parquet")
    """A file with the columns prompt, references and target."""
    task: SynthesisTaskConfig = SynthesisTaskConfig()


class SynthesisTask(vf.Task[SynthesisData, vf.State, SynthesisTaskConfig]):
    @vf.reward
    async def synreason(self, trace: Any) -> float:
        return self._score(trace).reward

    # Apart from the reward, because every key that a reward returns is added to it.
    @vf.metric
    async def synreason_metrics(self, trace: Any) -> dict[str, float]:
        scorer = task_scorer(self.config)
        trace.info["synreason_fingerprint"] = scorer.fingerprint
        return metrics(scorer, self._score(trace))

    def _score(self, trace: Any) -> Score:
        return read_sample(
            task_scorer(self.config),
            f"task {self.data.idx}",
            final_turn(trace),
            self.data.references,
            self.data.target,
            truncated=trace.is_truncated,
            chat=cached_chat(self.config.tokenizer, self.config.chat_template_kwargs),
            beside={name: getattr(self.data, name) for name in ("precedents", *Asked._fields)},
        ).score()


class SynthesisTaskset(vf.Taskset[SynthesisTask, SynthesisTasksetConfig]):
    def load(self) -> list[SynthesisTask]:
        """Read the whole file, so that a bad row stops the run at its start."""
        scorer = task_scorer(self.config.task)
        tasks = []
        for row in read_rows(self.config.file, ["prompt", "references"]):
            prompt, references, target = map(row.get, ("prompt", "references", "target"))
            try:
                label = read_truth(references, target, row.values)
                scorer.check(label)
                messages = read_prompt(prompt)
            except InputError as error:
                raise row.error(str(error)) from None
            # As a field of its own, the system prompt can be replaced by verifiers' options.
            system = messages.pop(0)["content"] if messages[0]["role"] == "system" else None
            data = SynthesisData(
                name=label.target,
                prompt=messages,
                system_prompt=system,
                target=label.target,
                references=as_stored(label.references),
                precedents=str(label.precedents) if scorer.needs_precedents else None,
                **label.asked._asdict(),
            )
            tasks.append(SynthesisTask(data, self.config.task))
        return tasks
