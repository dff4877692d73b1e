"""A run's folder: the record that lets it resume, and the adapter and curves that it ends with."""

import hashlib
import importlib.metadata
import json
import os
import platform
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from pydantic import BaseModel

from ... import __version__
from ...errors import ConfigError, InputError
from ...files.row_writing import write_rows
from ...files.settings import changed_settings, read_stored, refuse_changes
from ...files.text import read_json
from ...files.versions import TRAINING_RECORD_VERSION
from ...files.writing import atomic_write, only_writer, write_json
from ...notices import logger
from ..dataset.examples import read_manifest, split_checksums
from ..evaluation.charts import chart_style
from ..generation.backend import process_peak_memory
from ..generation.model_folder import Weights, save_defaults
from ..generation.run import record_path
from .recipe import TrainingRecipe

_GENERATIONS = ("baseline", "before", "after")
# These decide only how the work is done. Running out of memory must not cost a whole run.
FREE_ON_RESUME = (
    "grpo.checkpoint_every",
    "grpo.micro_batch_size",
    "hardware.gpu_memory_share",
    "evaluation.batch_size",
    "evaluation.every",
)
_FREE_TRAINER_OPTIONS = ("log_prob_micro_batch_size_per_gpu", "ray_init.num_cpus")
# Whatever else lies under checkpoints/ is a log.
_TRAINER_STATE = (
    *("checkpoint-*", "README.md", "warm_start.pt", "supervised.pt", "*.part"),
    *("global_step_*", "latest_checkpointed_iteration.txt", "merged", "trl", "verl"),
)
_CHECKSUMS = {"data_checksums", "model_checksum"}
_LIBRARIES = ("torch", "transformers", "peft", "trl", "verl", "vllm")
_CURVE_TITLES = {
    "reward": "Mean reward",
    "validation_mrr": "MRR on validation",
    "kl": "KL to the starting model",
    "length": "Completion length, tokens",
    "no_signal": "Share of groups with no signal",
}
_POINTS_A_WINDOW = 25


class TrainingRecord(BaseModel):
    """The contents of run.json. Times add up over resumptions, less any that were killed."""

    format_version: int = TRAINING_RECORD_VERSION
    finished: bool = False
    recipe: TrainingRecipe
    reward_fingerprint: str
    # What the reward's file held, if the recipe names one. The first release didn't keep it.
    reward_file: dict[str, Any] | None = None
    data: str
    data_checksums: dict[str, str]
    model_checksum: str | None = None
    versions: dict[str, str]
    seconds: float = 0
    cpu_seconds: float = 0
    peak_memory_bytes: int = 0

    def changes_since(self, earlier: "TrainingRecord") -> list[str]:
        """What this record doesn't share with a run's beginning, though a resumed run must."""
        before, now = (
            record.recipe.model_dump() | record.model_dump(include=_CHECKSUMS)
            for record in (earlier, self)
        )
        options = self.recipe.trainer_options | earlier.recipe.trainer_options
        free = [f"trainer_options.{key}" for key in options if key.endswith(_FREE_TRAINER_OPTIONS)]
        changes = changed_settings(before, now, [*FREE_ON_RESUME, *free])
        if not changes and not self._has_the_reward_of(earlier):
            return [f"the file {self.recipe.reward} was changed"]
        return changes

    def _has_the_reward_of(self, earlier: "TrainingRecord") -> bool:
        """By its file's contents, since the same settings' fingerprint moves with a revision."""
        if self.reward_file is None or self.reward_file == earlier.reward_file:
            return True
        if earlier.reward_file is None:
            return earlier.reward_fingerprint == _first_fingerprint(self.recipe, self.reward_file)
        return earlier.reward_fingerprint == self.reward_fingerprint


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        self.record = self.path / "run.json"
        self.data = self.path / "data"
        # The SFT checkpoint.
        self.start = self.path / "start"
        self.checkpoints = self.path / "checkpoints"
        self.logs = self.path / "trainer_logs"
        self.model = self.path / "model"
        self.curves = self.path / "curves.jsonl"
        self.plot = self.path / "curves.png"
        self.results = self.path / "results.json"
        self.report = self.path / "report.html"
        self.generations = {name: self.path / f"{name}.jsonl" for name in _GENERATIONS}
        self._lock = self.path / ".lock"
        # The record of a run that is being overwritten, until all that it made is gone.
        self._overwritten = self.path / "run.json.overwritten"

    def read_record(self) -> TrainingRecord:
        return read_stored(TrainingRecord, self.record, TRAINING_RECORD_VERSION)

    def was_begun_with(self, recipe: TrainingRecipe) -> bool:
        """Whether its run is unfinished, and the recipe would resume it."""
        if (record := self.read_record()).finished:
            return False
        return not record.model_copy(update={"recipe": recipe}).changes_since(record)

    def is_finished(self) -> bool:
        return self.record.exists() and self.read_record().finished

    def refuse_other_settings(self, recipe: TrainingRecipe, data: Path, way_out: str) -> None:
        changes = _new_record(recipe, data).changes_since(self.read_record())
        refuse_changes(self.path, changes, way_out)

    def base_model(self, recipe: TrainingRecipe) -> str:
        """The model that GRPO starts from."""
        return str(self.start if recipe.has_sft else recipe.model)

    def final_model(self, recipe: TrainingRecipe) -> Path:
        """The adapter, or the SFT checkpoint of a run without GRPO."""
        return self.start if recipe.grpo.steps == 0 else self.model

    @contextmanager
    def claimed(self, overwrite: bool) -> Iterator[None]:
        """Hold the folder for one run, if it is new, unfinished, or may be overwritten."""
        self.path.mkdir(parents=True, exist_ok=True)
        ours = (self.data.name, self._lock.name)
        foreign = [e for e in self.path.iterdir() if e.name not in ours and e.suffix != ".part"]
        if foreign and not (self.record.exists() or self._overwritten.exists()):
            raise InputError(
                f"{self.path} holds other files ({foreign[0].name}). Name a new folder"
            )
        with only_writer(self.path, self._lock):
            if self.is_finished() and not overwrite:
                raise InputError(
                    f"{self.path} holds a finished run. Name a new folder, or pass --overwrite"
                )
            yield

    @contextmanager
    def recorded(self, recipe: TrainingRecipe, data: Path, overwrite: bool) -> Iterator[None]:
        """Begin or resume the record, and mark it finished if the block ends well."""
        record = _new_record(recipe, data)
        if self._overwritten.exists():
            self._clear(recipe)
        elif self.record.exists():
            earlier = self.read_record()
            # A killed run resumes even with `overwrite`: a requeued job repeats its whole command.
            if overwrite and (earlier.finished or record.changes_since(earlier)):
                self._clear(recipe)
            else:
                record = self._resumed(earlier, record)
        write_json(self.record, record.model_dump())
        self._overwritten.unlink(missing_ok=True)
        began, cpu_began = time.monotonic(), _cpu_seconds()
        try:
            yield
            self._keep_logs()
            record.finished = True
        finally:
            record.seconds += time.monotonic() - began
            record.cpu_seconds += _cpu_seconds() - cpu_began
            record.peak_memory_bytes = max(record.peak_memory_bytes, process_peak_memory())
            write_json(self.record, record.model_dump())
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    def _keep_logs(self) -> None:
        for entry in list(self.checkpoints.glob("*")):
            if not any(map(entry.match, _TRAINER_STATE)):
                self.logs.mkdir(exist_ok=True)
                shutil.move(entry, self.logs / entry.name)

    def _resumed(self, earlier: TrainingRecord, fresh: TrainingRecord) -> TrainingRecord:
        way_out = "Name a new folder, or pass --overwrite"
        refuse_changes(self.path, fresh.changes_since(earlier), way_out)
        if fresh.reward_fingerprint != earlier.reward_fingerprint:
            logger.warning(
                "Warning: the reward's fingerprint was %s, and is %s under this version of"
                " synreason or of a plugin. The rest of the run may be rewarded differently.",
                earlier.reward_fingerprint,
                fresh.reward_fingerprint,
            )
        spent = earlier.model_dump(include={"seconds", "cpu_seconds", "peak_memory_bytes"})
        return fresh.model_copy(update=spent)

    def _clear(self, recipe: TrainingRecipe) -> None:
        """Delete what a run made, and nothing that the user put beside it.

        Its record is set aside first, so after a kill the rest is deleted and never resumed.
        """
        folders = (self.checkpoints, self.logs, self.model, self.start)
        if recipe.model and any(map(Path(recipe.model).is_relative_to, folders)):
            raise InputError(f"overwriting {self.path} would delete the model {recipe.model}")
        with suppress(FileNotFoundError):
            self.record.replace(self._overwritten)
        files = [self.results, self.report, self.curves, self.plot, *self.generations.values()]
        for file in (*files, *map(record_path, self.generations.values())):
            file.unlink(missing_ok=True)
        for folder in folders:
            with suppress(FileNotFoundError):
                shutil.rmtree(folder)


def describe_adapter(folder: Path, recipe: TrainingRecipe, run: RunFolder) -> None:
    """Make a trainer's LoRA adapter a folder that `synreason predict` needs no options for."""
    config = folder / "adapter_config.json"
    # A relative path, so that the run's folder can be moved.
    base = run.base_model(recipe)
    base = f"../{run.start.name}" if base == str(run.start) else base
    write_json(config, read_json(config) | {"base_model_name_or_path": base})
    save_defaults(folder, recipe.template(), recipe.sampling())


def write_curves(
    run: RunFolder, logs: Iterable[Mapping[str, Any]], sources: Mapping[str, str]
) -> None:
    """Under the same names for every trainer, whose own are in `sources`. `logs` have a `step`."""
    steps: dict[int, dict[str, float]] = {}
    for log in logs:
        found = {name: log[key] for name, key in sources.items() if log.get(key) is not None}
        if found:
            steps.setdefault(log["step"], {"step": log["step"]}).update(found)
    rows = [steps[step] for step in sorted(steps)]
    write_rows(run.curves, rows)
    _plot(rows, [name for name in _CURVE_TITLES if any(name in row for row in rows)], run.plot)


def _new_record(recipe: TrainingRecipe, data: Path) -> TrainingRecord:
    read_manifest(data)
    versions = {"python": platform.python_version(), "synreason": __version__}
    for name in _LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    weights = Weights.locate(recipe.model, None) if recipe.model else None
    if weights and weights.adapter:
        raise ConfigError(f"{recipe.model} is an adapter. Training starts from a whole model")
    return TrainingRecord(
        recipe=recipe,
        reward_fingerprint=recipe.scorer().fingerprint,
        reward_file=recipe.reward_file(),
        data=str(data),
        data_checksums=split_checksums(data),
        model_checksum=weights.checksum() if weights else None,
        versions=versions,
    )


def _first_fingerprint(recipe: TrainingRecipe, reward_file: Mapping[str, Any]) -> str:
    """The reward as the first release hashed it, which is all that its records kept of the file."""
    scorer = recipe.scorer()
    config, components = scorer.config, [(c.name, c.model_dump()) for c in scorer.components]
    if reward_file.get("preset") == "shaped" and "tie_breakers" not in reward_file:
        # The one option that a preset has changed since.
        dict(components)["distinct"]["miss_factor"] = 0.02
    description = {
        "k": config.k,
        "ignore": sorted(set(config.ignore)),
        "require_reasoning_end": config.require_reasoning_end,
        "components": components,
        "weights": list(scorer.weights.items()),
    }
    if config.reasoning_markers:
        description["reasoning_markers"] = config.reasoning_markers
    text = json.dumps(
        description,
        sort_keys=True,
        default=lambda each: (
            sorted(map(str, each)) if isinstance(each, set | frozenset) else str(each)
        ),
    )
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def _plot(rows: Sequence[Mapping[str, float]], names: Sequence[str], path: Path) -> None:
    with chart_style():
        figure = Figure(figsize=(3 * max(len(names), 1), 2.8), layout="constrained")
        for place, name in enumerate(names, start=1):
            axes = figure.add_subplot(1, len(names), place)
            steps = [row["step"] for row in rows if name in row]
            values = [row[name] for row in rows if name in row]
            axes.plot(steps, values, ".", color="#b8d4e6", markersize=3)
            axes.plot(steps, _moving_mean(values), color="#0072b2")
            axes.set_title(_CURVE_TITLES[name], fontsize=10)
            axes.set_xlabel("step")
            axes.set_ylim(min([0, *values]), 1.05 * max([0, *values]) or 1)
        with atomic_write(path, binary=True) as file:
            figure.savefig(file, format="png", dpi=100)


def _moving_mean(values: Sequence[float]) -> list[float]:
    reach = len(values) // _POINTS_A_WINDOW // 2
    windows = (values[max(0, i - reach) : i + reach + 1] for i in range(len(values)))
    return [sum(window) / len(window) for window in windows]
