"""The scorer's config, and how it is read from a preset, a mapping or a file."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import (
    BaseModel,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from ..component import Choice, Settings
from ..errors import ConfigError, PluginError
from ..files.settings import SUFFIXES, nearest, read_settings, validate
from ..files.versions import CONFIG_VERSION
from ..parsers.formula_reader import USUAL_NORMALIZERS
from .asked import MOST_SETS
from .hooks import Preset
from .plugins import Registry, anchored


class Term(Choice):
    """A weighted reward. `label` names its component, so that one reward can be used twice."""

    weight: float = 1.0
    label: str | None = None


class Config(Settings):
    """Everything that decides a reward. The defaults are the `paper` preset.

    Unless they are set, `k` and `parser` follow the row, and `require_reasoning_end` the template.
    """

    format_version: int = Field(default=CONFIG_VERSION, ge=1, le=CONFIG_VERSION)
    k: int = Field(default=10, ge=1, le=MOST_SETS, strict=True)
    ignore: tuple[str, ...] = ()
    require_reasoning_end: bool = False
    # What opens and what ends the reasoning, for a family that isn't known.
    reasoning_markers: tuple[tuple[str, str], ...] = ()
    normalizers: tuple[Choice, ...] = tuple(Choice(name=each.name) for each in USUAL_NORMALIZERS)
    parser: Choice = Choice(name="fenced")
    terms: tuple[Term, ...] = (Term(name="reciprocal_rank"),)
    tie_breakers: tuple[Term, ...] = ()
    constraints: tuple[Choice, ...] = ()
    # Modules, or Python files, that offer the components named above.
    plugins: tuple[str, ...] = ()

    @model_serializer(mode="wrap")
    def _without_open_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Written out at their defaults, they would stop following the row and the template."""
        unset = {"k", "parser", "require_reasoning_end"} - self.model_fields_set
        return {key: value for key, value in dump(self).items() if key not in unset}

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


def load_config(
    source: ConfigSource, overrides: Mapping[str, Any], plugins: Sequence[object] = ()
) -> tuple[Config, str, Registry]:
    """The config, a short name for it, and its plugins, which `plugins` are added to."""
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
    _refuse_newer(settings.get("format_version"), where)
    given = {"plugins": anchored(settings.pop("plugins", []), Path())}
    names = [each for each in plugins if isinstance(each, str | PathLike)]
    named = [*dict.fromkeys([*validate(Config, given, where).plugins, *anchored(names, Path())])]
    registry = Registry([*named, *(each for each in plugins if each not in names)])
    if name == "custom" and (preset := settings.get("preset")) is not None:
        name = f"{preset} (modified)" if len(settings) > 1 else preset
    settings = _over_its_preset(settings, registry.presets) | {"plugins": named}
    if unknown := [key for key in settings if key not in Config.model_fields]:
        known = [*Config.model_fields, "preset"]
        raise ConfigError(f"{where}: unknown key {unknown[0]!r}.{nearest(str(unknown[0]), known)}")
    return validate(Config, settings, where), name, registry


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


def _over_its_preset(settings: dict[str, Any], presets: Mapping[str, Preset]) -> dict[str, Any]:
    """Each key replaces that of the preset which the settings name. A preset may name another."""
    if (name := settings.pop("preset", None)) is None:
        return settings
    if not isinstance(name, str) or name not in presets:
        raise ConfigError(f"unknown preset {name!r}.{nearest(str(name), presets)}")
    own = presets[name]
    own = _plain(own) if isinstance(own, Mapping) else read_settings(own)
    if "plugins" in own:
        raise PluginError(f"the preset {name!r} names plugins. Its own plugin must register them")
    others = {key: each for key, each in presets.items() if key != name}
    return _over_its_preset(own, others) | settings


def _plain(value: Any) -> Any:
    """Copy into dicts and lists, since trainers pass their own container types."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | BaseModel):
        return [_plain(item) for item in value]
    return value
