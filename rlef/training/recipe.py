"""Training recipes: everything that decides a run, and how it is read from a file."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...component import Settings
from ...errors import ConfigError, InputError
from ...files.settings import SUFFIXES, nearest, read_settings, validate
from ...files.versions import RECIPE_VERSION, check_version
from ...scoring.config import read_config_file
from ...scoring.plugins import anchored
from ...scoring.scorer import Scorer
from ..generation.backend import Sampling
from ..prompts.prompt import Prompt, load_prompt

_SHIPPED = Path(__file__).parent / "recipes"
# How release 0.1.0's recipes differ from today's, so that its unfinished runs resume. Those that no
# longer ship are here whole, and users' files may still name them.
_AS_RELEASED: dict[str, dict[str, Any]] = {
    "cpu-tiny": {
        "reward": "shaped",
        "warm_start": {"hidden_size": 64, "learning_rate": 6e-3},
        "grpo": {"steps": 750, "credit_each_set": False},
    },
    "cpu-lm": {
        "thinking": True,
        "supervised": {"steps": 250, "batch_size": 8},
        "grpo": {"steps": 100, "learning_rate": 5e-4},
        "evaluation": {"targets": 400},
    },
    "cpu-best": {
        "recipe": "cpu-tiny",
        "k": 10,
        "warm_start": {
            "lessons": "ranked",
            "invented_targets": 60_000,
            "hidden_size": 128,
            "layers": 4,
            "steps": 8500,
            "learning_rate": 3e-3,
        },
        "grpo": {
            "steps": 50,
            "learning_rate": 1e-3,
            "kl_coefficient": 0.1,
            "lora_alpha": 1,
            "response_tokens": 96,
        },
    },
    "cpu-credit": {
        "recipe": "cpu-tiny",
        "reward": "precedent",
        "warm_start": {
            "lessons": "baseline",
            "invented_targets": 12_000,
            "hidden_size": 96,
            "learning_rate": 4e-3,
        },
        "grpo": {"steps": 250, "learning_rate": 2e-3, "credit_each_set": True},
        "evaluation": {"every": 0},
    },
}
_FILE_KEYS = ("model", "prompt", "reward")

Count = Annotated[int, Field(ge=1, strict=True)]
Positive = Annotated[float, Field(gt=0)]
# The kind of SFT data.
Lessons = Literal["format", "ranked", "baseline"]


class WarmStart(Settings):
    """A tiny Qwen3-architecture model, built from scratch and trained by SFT."""

    lessons: Lessons = "format"
    invented_targets: int = Field(default=0, ge=0)
    hidden_size: int = Field(default=64, ge=8, multiple_of=8)
    layers: Count = 3
    steps: Count = 1000
    batch_size: Count = 32
    learning_rate: Positive = 6e-3


class Supervised(Settings):
    """A pretrained model's SFT."""

    lessons: Lessons = "baseline"
    # With thinking on, each example reasons in from one to so many sentences.
    reasoning_sentences: Count = 1
    # Zero skips it, in a recipe that inherits this table.
    steps: int = Field(default=100, ge=0, strict=True)
    batch_size: Count = 8
    learning_rate: Positive = 1e-3
    lora_rank: Count = 32


class Grpo(Settings):
    """The defaults are the paper's. Batches count prompts, and micro-batches completions."""

    epochs: Count = 10
    # Zero ends the run after its SFT.
    steps: int | None = Field(default=None, ge=0, strict=True)
    batch_size: Count = 128
    mini_batch_size: Count = 32
    micro_batch_size: Count = 4
    group_size: int = Field(default=2, ge=2)
    learning_rate: Positive = 5e-5
    schedule: Literal["constant", "cosine"] = "constant"
    kl_coefficient: float = Field(default=0.001, ge=0)
    temperature: Positive = 0.7
    prompt_tokens: Count = 1024
    response_tokens: Count = 2048
    lora_rank: Count = 32
    lora_alpha: Count = 32
    train_output_layer: bool = False
    checkpoint_every: Count = 10
    batch_by_size: bool = False
    random_reward: bool = False
    credit_each_set: bool = False

    def rollouts(self, targets: int) -> int:
        """How many batches are sampled and learnt from. `steps` outranks `epochs`."""
        return self.epochs * (targets // self.batch_size) if self.steps is None else self.steps


class Hardware(Settings):
    gpus: Count = 1
    nodes: Count = 1
    vllm: bool = False
    tensor_parallel: Count = 1
    gpu_memory_share: float = Field(default=0.5, gt=0, le=1)
    rehearsal: bool = False
    cpu_bfloat16: bool = False


class EvaluationSettings(Settings):
    split: Literal["validation", "test"] = "test"
    targets: Count | None = None
    temperature: float = Field(default=0.2, ge=0)
    batch_size: Count = 128
    every: int | None = Field(default=None, ge=0, strict=True)


class TrainingRecipe(Settings):
    format_version: int = RECIPE_VERSION
    trainer: Literal["trl", "verl"] = "trl"
    model: str | None = Field(default=None, min_length=1)
    warm_start: WarmStart | None = None
    supervised: Supervised | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    k: Count = 10
    prompt: str | dict[str, Any] = "paper"
    thinking: bool = True
    reward: str | dict[str, Any] = "paper"
    plugins: tuple[str, ...] = ()
    grpo: Grpo = Grpo()
    hardware: Hardware = Hardware()
    evaluation: EvaluationSettings = EvaluationSettings()
    trainer_options: dict[str, Any] = Field(default_factory=dict)

    @field_validator("supervised")
    @classmethod
    def _none_without_steps(cls, settings: Supervised | None) -> Supervised | None:
        return settings if settings and settings.steps else None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if problems := [*self._size_problems(), *self._choice_problems()]:
            raise ValueError("; ".join(problems))
        return self

    def _size_problems(self) -> Iterator[str]:
        grpo, gpus = self.grpo, self.hardware.gpus * self.hardware.nodes
        completions = grpo.mini_batch_size * grpo.group_size
        if grpo.batch_size % grpo.mini_batch_size:
            yield "grpo.batch_size must be a multiple of grpo.mini_batch_size"
        if completions % (grpo.micro_batch_size * gpus):
            yield (
                f"a mini-batch's {completions} completions don't divide into micro-batches of "
                f"{grpo.micro_batch_size} on each GPU; change grpo.micro_batch_size"
            )
        if gpus % self.hardware.tensor_parallel:
            yield "the number of GPUs must be a multiple of hardware.tensor_parallel"

    def _choice_problems(self) -> Iterator[str]:
        if self.model is None and self.warm_start is None:
            yield "name a model, or give a warm_start table to build one"
        if self.supervised and self.model is None:
            yield "the table supervised is for a pretrained model: name one"
        if self.grpo.steps == 0 and not self.has_sft:
            yield "with grpo.steps = 0 there is nothing to train: add a supervised table"
        for table in (self.reward, self.prompt):
            if isinstance(table, dict) and table.get("k", self.k) != self.k:
                yield "set k at the top of the recipe, not in its reward or prompt"
        if self.hardware.vllm and self.grpo.train_output_layer:
            yield "vLLM can't load an adapter made with grpo.train_output_layer"
        rehearsal = self.hardware.rehearsal
        if rehearsal and self.hardware.gpus * self.hardware.nodes > 1:
            yield "hardware.rehearsal runs one worker: set hardware.gpus and nodes to 1"
        if self.trainer == "trl":
            if self.hardware.nodes > 1:
                yield "several nodes need trainer = 'verl'"
            return
        if not (self.hardware.vllm or rehearsal):
            yield "verl needs hardware.vllm = true"
        trl_only = {
            "building a model": self.model is None and not rehearsal,
            "grpo.batch_by_size": self.grpo.batch_by_size,
            "grpo.random_reward": self.grpo.random_reward,
        }
        yield from (f"{what} needs trainer = 'trl'" for what, used in trl_only.items() if used)

    @property
    def has_sft(self) -> bool:
        return bool(self.supervised or not self.model)

    def scorer(self) -> Scorer:
        return Scorer(self.reward, plugins=self.plugins, k=self.k)

    def reward_file(self) -> dict[str, Any] | None:
        """What the reward's config file holds, if it names one."""
        reward = self.reward
        return (
            read_settings(reward) if isinstance(reward, str) and _is_config_file(reward) else None
        )

    def template(self) -> Prompt:
        source = self.prompt
        prompt = source if isinstance(source, str) else validate(Prompt, source, "prompt")
        return load_prompt(prompt, self.k, self.thinking)

    def option(self, key: str, default: Any = None) -> Any:
        """What `trainer_options` sets a dotted key to, with or without Hydra's plus signs."""
        options, table = _dotted(self.trainer_options), f"{key}."
        below = {k.removeprefix(table): v for k, v in options.items() if k.startswith(table)}
        return below or options.get(key, default)

    def template_options(self) -> dict[str, Any]:
        """What the trainer passes to the chat template."""
        options: dict[str, Any] = {"enable_thinking": self.thinking}
        if self.trainer == "trl":
            return dict(self.trainer_options.get("chat_template_kwargs", options) or {})
        if template := self.option("actor_rollout_ref.model.custom_chat_template"):
            options["chat_template"] = template
        return {**options, **self.option("data.apply_chat_template_kwargs", {})}

    def tokenizer_of(self, model: str) -> str:
        return str(self.option("actor_rollout_ref.model.tokenizer_path") or model)

    def steps_between_validations(self) -> int:
        """Zero for none."""
        every = self.evaluation.every
        return self.grpo.checkpoint_every if every is None else every

    def sampling(self) -> Sampling:
        """How the model is sampled once trained."""
        return Sampling(
            temperature=self.evaluation.temperature,
            max_tokens=self.grpo.response_tokens,
            seed=self.seed,
        )


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def recipe_file(source: str | Path) -> Path:
    path = _SHIPPED / f"{source}.toml" if source in recipe_names() else Path(source)
    if _is_withdrawn(source):
        raise ConfigError(
            f"the recipe {source} no longer ships, because GRPO added nothing to its SFT. Use "
            f"cpu-tiny. An unfinished run of {source} still resumes with the command that began it"
        )
    if not path.is_file():
        raise ConfigError(
            f"recipe {str(source)!r} is neither a file nor shipped."
            + nearest(str(source), recipe_names())
        )
    return path


def load_recipe(
    source: str | Path,
    overrides: Mapping[str, Any] | None = None,
    plugins: Sequence[str] = (),
    *,
    as_released: bool = False,
    folder: Path | None = None,
    model: str | None = None,
) -> TrainingRecipe:
    """Read a shipped recipe or a file. `overrides` has dotted keys, such as `grpo.steps`.

    Their paths are relative to `folder`, by default the working directory. `model` is taken as it
    is written. With `as_released`, shipped recipes are those of release 0.1.0.
    """
    settings = _read(source, as_released)
    for key, value in (overrides or {}).items():
        table, _, rest = key.partition(".")
        # A trainer's own keys have dots in them.
        path = [table, rest] if table == "trainer_options" and rest else key.split(".")
        for step in reversed(path):
            value = {step: value}
        settings = _merged(settings, with_absolute_paths(value, folder or Path.cwd()))
    if model:
        settings["model"] = model
    if plugins:
        settings["plugins"] = [*settings.get("plugins", ()), *anchored(plugins, Path.cwd())]
    try:
        check_version(settings, f"recipe {source}", RECIPE_VERSION)
    except InputError as error:
        raise ConfigError(str(error)) from error
    recipe = validate(TrainingRecipe, settings, f"recipe {source}")
    recipe.scorer()
    recipe.template()
    return recipe


def _read(source: str | Path, as_released: bool) -> dict[str, Any]:
    """The settings of a recipe, over those of the one that it names."""
    settings: dict[str, Any] = {}
    if not (as_released and _is_withdrawn(source)):
        path = recipe_file(source)
        settings = with_absolute_paths(read_settings(path), path.parent)
    if as_released:
        settings = _merged(settings, _AS_RELEASED.get(str(source), {}))
    parent = settings.pop("recipe", None)
    if parent is None:
        return settings
    if parent not in recipe_names() and not _is_withdrawn(parent):
        raise ConfigError(
            f"{source}: unknown recipe {parent!r}.{nearest(str(parent), recipe_names())}"
        )
    return _merged(_read(parent, as_released or _is_withdrawn(parent)), settings)


def _is_withdrawn(source: object) -> bool:
    return isinstance(source, str) and source in _AS_RELEASED and source not in recipe_names()


def _is_config_file(reward: str) -> bool:
    """A plugin's preset may have a dot in its name."""
    return Path(reward).suffix.lower() in SUFFIXES


def with_absolute_paths(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make the paths that exist under `folder` absolute: workers start in other places."""
    if "plugins" in settings:
        settings = settings | {"plugins": anchored(settings["plugins"], folder)}
    if isinstance(settings.get("reward"), dict):
        settings = settings | {"reward": with_absolute_paths(settings["reward"], folder)}
    return settings | {
        key: str((folder / value).resolve())
        for key in _FILE_KEYS
        if isinstance(value := settings.get(key), str)
        and value
        and ((folder / value).is_dir() if key == "model" else Path(value).suffix)
        and (folder / value).exists()
    }


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        old = merged.get(key)
        if key == "reward" and isinstance(old, str) and isinstance(value, dict):
            old = read_config_file(Path(old)) if _is_config_file(old) else {"preset": old}
        both_tables = isinstance(old, dict) and isinstance(value, dict)
        merged[key] = _merged(old or {}, value) if both_tables else value
    return merged


def _dotted(options: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in options.items():
        name = prefix + key.lstrip("+")
        flat |= _dotted(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat
