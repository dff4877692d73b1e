"""The scorer's config, and the presets."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..errors import ConfigError
from ..files.settings import SUFFIXES, nearest, read_settings, validate
from ..files.versions import CONFIG_VERSION
from .asked import MOST_SETS
from .plugin_names import anchored


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Choice(_Strict):
    """A registered component and its options. A bare name stands for `{name: …}`."""

    name: str
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Term(Choice):
    """A weighted reward. `label` names its component, so that one reward can be used twice."""

    weight: float = 1.0
    label: str | None = None


class Config(_Strict):
    """Everything that decides a reward. The defaults are the `paper` preset.

    Unless they are set, `k` and `parser` follow the row, and `require_reasoning_end` the template.
    """

    format_version: int = Field(default=CONFIG_VERSION, ge=1, le=CONFIG_VERSION)
    k: int = Field(default=10, ge=1, le=MOST_SETS, strict=True)
    ignore: tuple[str, ...] = ()
    require_reasoning_end: bool = False
    # What opens and what ends the reasoning, for a family that isn't known.
    reasoning_markers: tuple[tuple[str, str], ...] = ()
    normalizers: tuple[Choice, ...] = tuple(
        Choice(name=name) for name in ("spelling", "abbreviations", "names")
    )
    parser: Choice = Choice(name="fenced")
    terms: tuple[Term, ...] = (Term(name="reciprocal_rank"),)
    tie_breakers: tuple[Term, ...] = ()
    constraints: tuple[Choice, ...] = ()
    # Modules, or Python files, that offer the components named above.
    plugins: tuple[str, ...] = ()

    def stated(self) -> dict[str, Any]:
        """The keys that were set, from which the same config is made again."""
        return self.model_dump(include=self.model_fields_set)

    @model_validator(mode="after")
    def _check_markers(self) -> Self:
        for opening, closing in self.reasoning_markers:
            if not opening.strip() or not closing.strip() or closing in opening:
                raise ValueError(
                    f"reasoning_markers: {[opening, closing]} must be two texts, of which the "
                    "first doesn't hold the second"
                )
        return self

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        labels = [term.label or term.name for term in (*self.terms, *self.tie_breakers)]
        if not labels:
            raise ValueError("terms: at least one is needed")
        if repeated := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(f"the term {repeated[0]!r} is used twice; give each its own label")
        if any(term.weight <= 0 for term in self.tie_breakers):
            raise ValueError("tie_breakers: weights must be positive")
        return self


ConfigSource = str | PathLike[str] | Mapping[str, Any] | Config

_PRESETS = resources.files(__package__) / "presets"


def preset_names() -> list[str]:
    """The names of the presets that ship with the package."""
    files = (file.name for file in _PRESETS.iterdir())
    return sorted(name.removesuffix(".toml") for name in files if name.endswith(".toml"))


def load_config(
    source: ConfigSource, overrides: Mapping[str, Any], plugins: Sequence[object] = ()
) -> tuple[Config, str]:
    """The config and a short name for it. Each key replaces that of the `preset` it names.

    `plugins` are added to those that the config names.
    """
    settings: dict[str, Any]
    if isinstance(source, Config):
        settings, name = source.stated(), "custom"
    elif isinstance(source, Mapping):
        settings, name = dict(source), "custom"
    elif isinstance(source, str) and not _names_a_file(source):
        # `paper` is every caller's default, so only another name can be a second choice.
        if source not in ("paper", overrides.get("preset", source)):
            raise ConfigError(f"two presets are named, {source!r} and {overrides['preset']!r}")
        settings, name = {"preset": source}, "custom"
    elif isinstance(source, str | PathLike):
        settings, name = read_config_file(Path(source)), Path(source).name
    else:
        raise ConfigError(f"a config is a preset's name, a mapping or a file, not {source!r}")
    where = "config" if name == "custom" else str(source)
    settings = _plain(settings | dict(overrides))
    if (preset := settings.pop("preset", None)) is not None:
        if name == "custom":
            name = f"{preset} (modified)" if settings else preset
        settings = _read_preset(preset) | settings
    named = anchored(settings.get("plugins", []), Path())
    if isinstance(named, list):
        named += [each for each in anchored(plugins, Path()) if each not in named]
    settings["plugins"] = named
    _refuse_newer(settings.get("format_version"), where)
    if unknown := [key for key in settings if key not in Config.model_fields]:
        known = [*Config.model_fields, "preset"]
        raise ConfigError(f"{where}: unknown key {unknown[0]!r}.{nearest(str(unknown[0]), known)}")
    return validate(Config, settings, where), name


def read_config_file(path: Path) -> dict[str, Any]:
    """A config's keys. The plugin files that it names lie beside it."""
    settings = read_settings(path)
    if "plugins" in settings:
        settings["plugins"] = anchored(settings["plugins"], path.parent)
    return settings


def _refuse_newer(version: object, where: str) -> None:
    if isinstance(version, int) and version > CONFIG_VERSION:
        raise ConfigError(f"{where}: format version {version} needs a newer synreason")


def _names_a_file(text: str) -> bool:
    return Path(text).suffix.lower() in SUFFIXES or len(Path(text).parts) > 1


def _read_preset(name: object) -> dict[str, Any]:
    names = preset_names()
    if name not in names:
        raise ConfigError(f"unknown preset {name!r}.{nearest(str(name), names)}")
    return tomllib.loads((_PRESETS / f"{name}.toml").read_text(encoding="utf-8"))


def _plain(value: Any) -> Any:
    """Copy into dicts and lists, since trainers pass their own container types."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | BaseModel):
        return [_plain(item) for item in value]
    return value
