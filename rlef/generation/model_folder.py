"""What a model's folder says about itself: its weights, its prompt, and the data it learnt from."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from ...errors import ConfigError, SynreasonError
from ...extras import require
from ...files.pinned import file_checksum
from ...files.settings import read_settings, validate
from ...files.source import PathLike
from ...files.text import read_json
from ...files.versions import MODEL_DEFAULTS_VERSION, check_version
from ...files.writing import write_json
from ..dataset.examples import MANIFEST, split_path
from ..prompts.prompt import Prompt
from .backend import Backend, Sampling

MODEL_CONFIG = "config.json"
_DEFAULTS = "synreason.json"
_ADAPTER_CONFIG = "adapter_config.json"
_WEIGHT_SUFFIXES = (".safetensors", ".bin")
_PROBES = 64
_PROBE_BYTES = 65_536


_UNKNOWABLE = (SynreasonError, OSError, LookupError, TypeError)


class ModelDefaults(BaseModel):
    """The prompt that a model was trained on, and the sampling that suits it."""

    format_version: int = MODEL_DEFAULTS_VERSION
    prompt: Prompt
    sampling: Sampling = Sampling()
    # Of its training split, for a model that has left its run's folder.
    train_checksum: str | None = None


@dataclass(frozen=True)
class Weights:
    """A base model and perhaps a LoRA adapter, each a folder or a name on the model hub."""

    base: str
    adapter: str | None = None

    @classmethod
    def locate(cls, model: str, adapter: str | None) -> "Weights":
        """`model` may itself be an adapter's folder, which then names its base."""
        for name in (model, adapter):
            if name and _is_path(name) and not Path(name).is_dir():
                raise ConfigError(f"there is no model folder {name}")
        if not (Path(model) / _ADAPTER_CONFIG).is_file():
            return cls(model, adapter)
        if adapter:
            raise ConfigError(f"{model} is an adapter, so it can't be the base of {adapter}")
        base = cls(model, model).adapter_config().get("base_model_name_or_path")
        if not base:
            raise ConfigError(f"{model} doesn't name its base; give --model BASE --adapter {model}")
        beside = Path(model) / base
        if base.startswith("..") and not (beside.is_dir() or Path(base).is_dir()):
            raise ConfigError(f"the adapter {model} needs its base model in {beside.resolve()}")
        return cls(str(beside.resolve()) if beside.is_dir() else base, model)

    def adapter_config(self) -> dict[str, Any]:
        path = Path(self.adapter or "") / _ADAPTER_CONFIG
        if not path.is_file():
            raise ConfigError(f"{self.adapter} is not a folder that holds {_ADAPTER_CONFIG}")
        return dict(read_json(path))

    @property
    def tokenizer(self) -> str:
        """An adapter saved with a tokenizer may have been trained with its own chat template."""
        if self.adapter and (Path(self.adapter) / "tokenizer_config.json").is_file():
            return self.adapter
        return self.base

    def is_compressed(self) -> bool:
        """Whether the base is a folder in the format that llmcompressor writes."""
        config = Path(self.base) / MODEL_CONFIG
        quantization = config.is_file() and read_json(config).get("quantization_config")
        return bool(quantization and quantization.get("quant_method") == "compressed-tensors")

    def stored_bytes(self) -> int:
        """The size of the weights' files. A model from the hub must have been downloaded."""
        cached = require("transformers.utils", "transformers").cached_file
        folders = [Path(cached(self.base, MODEL_CONFIG, local_files_only=True)).parent]
        folders += [Path(self.adapter)] if self.adapter else []
        # A folder may hold the same weights in both formats.
        sizes = (
            [
                sum(path.stat().st_size for path in folder.glob(f"*{end}"))
                for end in _WEIGHT_SUFFIXES
            ]
            for folder in folders
        )
        return sum(next(filter(None, each), 0) for each in sizes)

    def checksum(self) -> str | None:
        """A digest of slices of the local weight files: enough to notice a retrained model."""
        folders = [Path(name) for name in (self.base, self.adapter) if name and Path(name).is_dir()]
        digest = hashlib.sha256()
        for folder in folders:
            for path in sorted(folder.iterdir()):
                if path.suffix in _WEIGHT_SUFFIXES:
                    size = path.stat().st_size
                    with path.open("rb") as file:
                        for start in range(0, size, max(size // _PROBES, _PROBE_BYTES)):
                            file.seek(start)
                            digest.update(file.read(_PROBE_BYTES))
        return digest.hexdigest() if folders else None


class LocalBackend(Backend):
    """A back end that loads the model itself."""

    marks_reasoning: ClassVar[bool] = True

    model: str = Field(min_length=1, description="a name on the hub, or a model or adapter folder")
    adapter: str | None = Field(default=None, description="a LoRA adapter's folder")

    def weights(self) -> Weights:
        return Weights.locate(self.model, self.adapter)

    def identity(self) -> dict[str, Any]:
        return {"weights_checksum": self.weights().checksum()}


def save_defaults(
    folder: str | Path, prompt: Prompt, sampling: Sampling, train_checksum: str | None = None
) -> None:
    defaults = ModelDefaults(prompt=prompt, sampling=sampling, train_checksum=train_checksum)
    write_json(Path(folder) / _DEFAULTS, defaults.model_dump())


def read_defaults(folder: str | Path) -> ModelDefaults | None:
    path = Path(folder) / _DEFAULTS
    if not path.is_file():
        return None
    stored = read_settings(path)
    check_version(stored, str(path), MODEL_DEFAULTS_VERSION)
    return validate(ModelDefaults, stored, str(path))


def training_data(settings: Mapping[str, Any], hint: PathLike | None = None) -> Path | None:
    """The dataset that a run's model learnt from, where that can be known.

    `settings` are as in the run's record. `hint` is where a dataset that has moved may be.
    """
    with suppress(*_UNKNOWABLE):
        for folder, checksum in _claims(settings, hint):
            is_dataset = (folder / MANIFEST).is_file()
            if is_dataset and checksum in (None, file_checksum(split_path(folder, "train"))):
                return folder
    return None


def _claims(
    settings: Mapping[str, Any], hint: PathLike | None
) -> Iterator[tuple[Path, str | None]]:
    """Folders where the dataset may be, and the checksum that its training split had."""
    options = settings["options"]
    if options.get("data"):
        yield Path(options["data"]), settings.get("train_checksum")
    for model in filter(None, [options.get("adapter"), options.get("model")]):
        if not (defaults := read_defaults(model)):
            continue
        if defaults.train_checksum:
            yield from [(Path(hint), defaults.train_checksum)] if hint else ()
            continue
        # `synreason train` leaves its models in the run's folder, beside the run's record.
        run = Path(model).resolve().parent
        if not (run / "run.json").is_file():
            continue
        if answered := settings.get("weights_checksum"):
            weights = Weights.locate(options["model"], options.get("adapter"))
            if weights.checksum() != answered:
                return
        record = read_json(run / "run.json")
        for folder in filter(None, [record["data"], run / "data", hint]):
            yield Path(folder), record["data_checksums"]["train"]


def _is_path(name: str) -> bool:
    """Names on the hub are `model` or `owner/model`."""
    return name.startswith((".", "~")) or name.count("/") > 1 or Path(name).is_absolute()
