"""A study's file: its arms, and which of them are compared."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ...component import Settings
from ...errors import ConfigError, InputError
from ...files.settings import nearest, read_settings, validate
from ...files.versions import STUDY_VERSION, check_version
from ...scoring.scorer import Scorer
from ..generation.backends.openai import OpenAIBackend
from ..generation.backends.vllm import VllmBackend
from ..generation.model_folder import Weights, read_defaults
from ..prompts.prompt import Prompt, load_prompt
from ..training.exporting import Precision
from ..training.recipe import Count, TrainingRecipe, load_recipe, with_absolute_paths
from ..training.run_folder import FREE_ON_RESUME

BASELINE = "baseline"
_SHIPPED = Path(__file__).parent / "studies"
_NAME = re.compile(r"[A-Za-z0-9](?:[\w.+-]{0,58}\w)?", re.ASCII)
# In an arm that trains, these are the recipe's.
_OF_THE_RECIPE = {"prompt", "k", "thinking", "seed"}
# These decide only how the work is done, so a finished arm stays finished.
_FREE_OPTIONS = VllmBackend.free_on_resume | OpenAIBackend.free_on_resume
_FREE_IN_A_RECIPE: dict[str, Any] = {
    table: {key.partition(".")[2] for key in FREE_ON_RESUME if key.startswith(f"{table}.")}
    for table in TrainingRecipe.model_fields
}


class Asking(Settings):
    """The options of `predict`. None leaves the choice to the recipe or the model's folder."""

    prompt: str | dict[str, Any] | None = None
    k: Count | None = None
    thinking: bool | None = None
    temperature: float | None = Field(default=None, ge=0)
    max_tokens: Count | None = None
    seed: int | None = Field(default=None, ge=0)
    backend: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _nests_dotted_keys(cls, written: Any) -> Any:
        """As TOML does by itself, so that `set.grpo.steps` means the same in YAML and JSON."""
        if not isinstance(written, dict):
            return written
        nested = {k: v for k, v in written.items() if "." not in str(k) and v is not None}
        for key in (key for key in written if "." in str(key)):
            table, _, rest = str(key).partition(".")
            if not isinstance(earlier := nested.get(table, {}), dict):
                raise ValueError(f"{key} needs {table} to be a table")
            nested[table] = earlier | {rest: written[key]}
        return nested


class ArmSettings(Asking):
    model: str | None = Field(default=None, min_length=1)
    # An earlier arm, whose model this one takes, and whose way of asking is its default.
    from_arm: str | None = None
    recipe: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    precision: Precision | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.model and self.from_arm:
            raise ValueError("give either model or from_arm")
        if not (self.model or self.from_arm or self.recipe):
            raise ValueError("give a model, a recipe or from_arm")
        if self.set and not self.recipe:
            raise ValueError("set changes a recipe, and this arm has none")
        if own := [key for key in self.set if key.partition(".")[0] in {"model", *_OF_THE_RECIPE}]:
            raise ValueError(f"give {own[0].partition('.')[0]} in the arm itself, not under set")
        return self


class Comparison(Settings):
    arm: str
    against: str
    question: str = ""
    # What the paper found, in words.
    paper: str = ""


class StudySettings(Settings):
    format_version: int = STUDY_VERSION
    split: Literal["validation", "test"] = "test"
    targets: Count | None = None
    # What every arm's answers are scored with.
    reward: str | dict[str, Any] = "lenient"
    plugins: tuple[str, ...] = ()
    defaults: Asking = Asking()
    arms: dict[str, ArmSettings] = Field(min_length=1)
    comparisons: tuple[Comparison, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, written: dict[str, Any]) -> dict[str, Any]:
        arms = written.get("arms")
        for name, arm in arms.items() if isinstance(arms, dict) else ():
            inner = (
                [k for k, v in arm.items() if isinstance(v, dict)] if isinstance(arm, dict) else []
            )
            if split := [key for key in inner if str(key)[:1].isdigit()]:
                raise ValueError(f'put the name of the arm "{name}.{split[0]}" in quotes')
        return {k: v for k, v in written.items() if v is not None and (k, v) != ("targets", "all")}

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        if problems := list(self._name_problems()):
            raise ValueError("; ".join(problems))
        return self

    def _name_problems(self) -> Iterator[str]:
        earlier: list[str] = []
        for name, arm in self.arms.items():
            if not _NAME.fullmatch(name):
                yield f"arm {name!r}: a name is up to 60 letters, digits, and . + - _ between them"
            # Some file systems ignore case.
            if name.lower() in map(str.lower, [BASELINE, *earlier]):
                yield f"arm {name!r}: the name is taken"
            if arm.from_arm and arm.from_arm not in self.arms:
                hint = nearest(arm.from_arm, self.arms)
                yield f"arm {name!r}: from_arm {arm.from_arm!r} is no arm.{hint}"
            earlier.append(name)
        for each in self.comparisons:
            for name in {each.arm, each.against} - {BASELINE, *earlier}:
                yield f"comparisons: no arm is named {name!r}.{nearest(name, earlier)}"
            if each.arm == each.against:
                yield f"comparisons: {each.arm!r} is compared with itself"


@dataclass(frozen=True)
class Arm:
    """An arm with the study's defaults, and with what it takes from its recipe or another arm."""

    name: str
    settings: ArmSettings
    parent: "Arm | None"
    # Where the parent is trained, its name stands for the recipe's model.
    recipe: TrainingRecipe | None
    prompt: Prompt

    @property
    def trainer(self) -> "Arm | None":
        """The arm whose run makes this one's model, if any does."""
        return self if self.recipe else self.waits_for

    @property
    def model(self) -> str | None:
        """The model that it, or the first of its parents, begins with."""
        if self.parent:
            return self.parent.model
        return self.recipe.model if self.recipe else self.settings.model

    @property
    def waits_for(self) -> "Arm | None":
        return self.parent and self.parent.trainer

    def identity(self) -> dict[str, Any]:
        """What decides its answers. A key that a later release adds doesn't change it."""
        recipe = self.recipe and self.recipe.model_dump(
            mode="json", exclude_unset=True, exclude=_FREE_IN_A_RECIPE
        )
        options = self.settings.options
        own = {"model", "precision", "backend", "temperature", "max_tokens", "seed"}
        known = self.settings.model_dump(include=own) | {
            "options": {key: value for key, value in options.items() if key not in _FREE_OPTIONS},
            "prompt": self.prompt.model_dump(),
            "recipe": recipe,
            "reward_file": self.recipe and self.recipe.reward_file(),
            "from_arm": self.parent and self.parent._model_identity(),
        }
        return {key: _portable(value) for key, value in known.items() if value is not None}

    def _model_identity(self) -> dict[str, Any]:
        decisive = ("model", "recipe", "reward_file", "from_arm")
        return {key: value for key, value in self.identity().items() if key in decisive}


@dataclass(frozen=True)
class Study:
    name: str
    settings: StudySettings
    arms: Mapping[str, Arm]

    @property
    def k(self) -> int:
        """The baseline lists as many sets as any arm."""
        return max(arm.prompt.k for arm in self.arms.values())

    def scorer(self) -> Scorer:
        return Scorer(self.settings.reward, plugins=self.settings.plugins)

    def arm(self, name: str) -> Arm:
        if name not in self.arms:
            raise ConfigError(f"no arm is named {name!r}.{nearest(name, self.arms)}")
        return self.arms[name]

    def comparisons(self) -> list[Comparison]:
        """Those of the file, and then each other arm against the one that it comes from."""
        listed = list(self.settings.comparisons)
        compared = {each.arm for each in listed}
        turned = {(each.against, each.arm) for each in listed}
        return listed + [
            Comparison(arm=name, against=arm.parent.name)
            for name, arm in self.arms.items()
            if arm.parent and name not in compared and (name, arm.parent.name) not in turned
        ]


def study_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def study_file(source: str | Path) -> Path:
    path = _SHIPPED / f"{source}.toml" if source in study_names() else Path(source)
    if not path.is_file():
        hint = nearest(str(source), study_names())
        raise ConfigError(f"study {str(source)!r} is neither a file nor shipped.{hint}")
    return path


def load_study(source: str | Path) -> Study:
    """Read a shipped study or a file, whose paths are relative to itself, and check every arm."""
    path, where = study_file(source), f"study {source}"
    written = with_absolute_paths(read_settings(path, repeats=False), path.parent)
    try:
        check_version(written, where, STUDY_VERSION)
    except InputError as error:
        raise ConfigError(str(error)) from error
    settings = validate(StudySettings, written, where)
    arms: dict[str, Arm] = {}
    for name in _parents_first(settings.arms, where):
        own = settings.arms[name]
        try:
            parent = arms.get(own.from_arm or "")
            defaults = parent.settings if parent else settings.defaults
            arms[name] = _arm(name, _with_defaults(own, defaults, path.parent), parent, path.parent)
        except ConfigError as error:
            raise ConfigError(f"{where}, arm {name}: {error}") from error
    study = Study(path.stem, settings, arms)
    study.scorer()
    return study


def _parents_first(arms: Mapping[str, ArmSettings], where: str) -> list[str]:
    """Otherwise in the file's order, which a program that sorts keys may have changed."""
    ordered: list[str] = []
    for name in arms:
        line = [name]
        while parent := arms[line[0]].from_arm:
            if parent in line:
                raise ConfigError(f"{where}, arm {parent}: from_arm leads back to this arm")
            line.insert(0, parent)
        ordered += line
    return list(dict.fromkeys(ordered))


def _portable(value: Any) -> Any:
    """With each path as its name and its weights, which a move keeps and a retraining changes."""
    if isinstance(value, dict):
        return {key: _portable(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_portable, value))
    if not (isinstance(value, str) and os.path.isabs(value) and os.path.exists(value)):  # noqa: PTH110, PTH117
        return value
    checksum = Weights(value).checksum()
    return Path(value).name + (f", with the weights {checksum[:12]}" if checksum else "")


def _with_defaults(own: ArmSettings, defaults: Asking, folder: Path) -> ArmSettings:
    values = defaults.model_dump(include=set(Asking.model_fields), exclude_unset=True)
    values |= own.model_dump(exclude_unset=True)
    values["options"] = defaults.options | own.options
    if isinstance(adapter := values["options"].get("adapter"), str) and (folder / adapter).is_dir():
        values["options"]["adapter"] = str((folder / adapter).resolve())
    if own.recipe and Path(own.recipe).suffix:
        values["recipe"] = str(folder / own.recipe)
    return ArmSettings(**with_absolute_paths(values, folder))


def _arm(name: str, settings: ArmSettings, parent: Arm | None, folder: Path) -> Arm:
    if parent and parent.settings.precision:
        raise ConfigError(f"from_arm {parent.name!r} is an export. Name the arm that trains it")
    trainer = parent and parent.trainer
    model = trainer.name if trainer else parent.model if parent else settings.model
    if settings.recipe:
        own = settings.model_dump(include=_OF_THE_RECIPE, exclude_none=True)
        recipe = load_recipe(settings.recipe, settings.set | own, folder=folder, model=model)
        return Arm(name, settings, parent, recipe, recipe.template())
    if settings.precision and not trainer:
        raise ConfigError("precision exports a trained model: give a recipe, or from_arm with one")
    source = settings.prompt
    if isinstance(source, dict):
        prompt = validate(Prompt, source, "prompt")
    elif source is None and parent:
        prompt = parent.prompt
    else:
        defaults = None if source else read_defaults(str(model))
        prompt = defaults.prompt if defaults else load_prompt(source or "paper")
    return Arm(name, settings, parent, None, load_prompt(prompt, settings.k, settings.thinking))
