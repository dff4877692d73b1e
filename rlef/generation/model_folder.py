"""What a model's folder says about itself: how to prompt it, and what it is an adapter of."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...errors import ConfigError
from ...files.settings import read_settings, validate
from ...files.text import read_json
from ...files.versions import MODEL_DEFAULTS_VERSION, check_version
from ...files.writing import write_json
from ..prompts.prompt import Prompt
from .backend import Sampling

_DEFAULTS = "synreason.json"
_ADAPTER_CONFIG = "adapter_config.json"
_WEIGHT_SUFFIXES = (".safetensors", ".bin")
_PROBES = 64
_PROBE_BYTES = 65_536


class ModelDefaults(BaseModel):
    """The prompt that a model was trained on, and the sampling that suits it."""

    format_version: int = MODEL_DEFAULTS_VERSION
    prompt: Prompt
    sampling: Sampling = Sampling()


def save_defaults(folder: str | Path, prompt: Prompt, sampling: Sampling) -> None:
    defaults = ModelDefaults(prompt=prompt, sampling=sampling)
    write_json(Path(folder) / _DEFAULTS, defaults.model_dump())


def read_defaults(folder: str | Path) -> ModelDefaults | None:
    path = Path(folder) / _DEFAULTS
    if not path.is_file():
        return None
    stored = read_settings(path)
    check_version(stored, str(path), MODEL_DEFAULTS_VERSION)
    return validate(ModelDefaults, stored, str(path))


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


def _is_path(name: str) -> bool:
    """Names on the hub are `model` or `owner/model`."""
    return name.startswith((".", "~")) or name.count("/") > 1 or Path(name).is_absolute()
