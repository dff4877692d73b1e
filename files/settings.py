"""Reads settings files, and turns validation failures into errors that name the key."""

import difflib
import json
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from ..errors import ConfigError, InputError
from .writing import to_json

Model = TypeVar("Model", bound=BaseModel)

SUFFIXES = (".toml", ".yaml", ".yml", ".json")
MAX_YAML_CHARACTERS = 1_000_000

_PROBLEMS_SHOWN = 20


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the closest choice or lists them all."""
    choices = sorted(choices)
    if close := difflib.get_close_matches(word.lower(), choices, n=1):
        return f" Did you mean {close[0]!r}?"
    return f" Choose from: {', '.join(choices)}." if choices else ""


def read_settings(path: str | Path) -> dict[str, Any]:
    """Read a TOML, YAML or JSON file that holds a mapping."""
    from .text import read_text

    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ConfigError(f"{path}: a settings file must end in {', '.join(SUFFIXES)}")
    try:
        text = read_text(path)
    except (InputError, OSError) as error:
        raise ConfigError(str(error)) from error
    try:
        loads = {".toml": tomllib.loads, ".json": json.loads}.get(suffix, _load_yaml)
        settings = loads(text)
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error
    except RecursionError:
        raise ConfigError(f"{path}: the settings are nested too deeply") from None
    # TOML has no way to write an empty mapping but to write nothing.
    if settings is None or (suffix == ".toml" and not settings):
        raise ConfigError(f"{path}: expected keys and values, but the file holds none")
    if not isinstance(settings, dict):
        raise ConfigError(f"{path}: expected keys and values, found {type(settings).__name__}")
    return settings


def _load_yaml(text: str) -> Any:
    import yaml

    too_long = ValueError(
        f"longer than the cap of {MAX_YAML_CHARACTERS:,} characters, with any aliases written out"
    )
    if len(text) > MAX_YAML_CHARACTERS:
        raise too_long

    @cache
    def length(node: yaml.Node) -> int:
        if isinstance(node, yaml.ScalarNode):
            return len(node.value) or 1
        is_mapping = isinstance(node, yaml.MappingNode)
        return 1 + sum(map(length, chain(*node.value) if is_mapping else node.value))

    class Loader(yaml.SafeLoader):
        def construct_document(self, node: yaml.Node) -> Any:
            if length(node) > MAX_YAML_CHARACTERS:
                raise too_long
            return super().construct_document(node)

        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            # PyYAML would keep the last of two equal keys, and silently drop the first.
            keys = Counter(str(key.value) for key, _ in node.value if key.id == "scalar")
            if repeated := [key for key in keys if keys[key] > 1]:
                raise ValueError(f"the key {repeated[0]!r} is given twice")
            return super().construct_mapping(node, deep)

        def bool_or_formula(self, node: yaml.ScalarNode) -> bool | str:
            # YAML 1.1 reads NO as false, and here it is nitric oxide.
            return "NO" if node.value == "NO" else self.construct_yaml_bool(node)

    Loader.add_constructor("tag:yaml.org,2002:bool", Loader.bool_or_formula)
    try:
        return yaml.load(text, Loader)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error


def validate(
    model: type[Model], settings: Mapping[str, Any], where: str, context: object = None
) -> Model:
    """Build `model`, or raise a `ConfigError` that starts with `where` and names each bad key."""
    try:
        return model.model_validate(settings, context=context)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:_PROBLEMS_SHOWN]:
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                known = _keys_at(model, problem["loc"][:-1])
                problems.append(f"unknown key {key!r}.{nearest(str(problem['loc'][-1]), known)}")
            else:
                message = problem["msg"].removeprefix("Value error, ")
                problems.append(f"{key}: {message}" if key else message)
        raise ConfigError(f"{where}: {'; '.join(problems)}") from None


def _keys_at(model: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    for step in path:
        if isinstance(step, str) and step in model.model_fields:
            model = _model_in(model.model_fields[step].annotation) or model
    return list(model.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def read_assignment(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is JSON or TOML if it can be, and otherwise text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise ConfigError(f"{text!r} is not KEY=VALUE, such as seed=1")
    with suppress(ValueError, RecursionError):
        return key, json.loads(value)
    with suppress(ValueError, RecursionError):
        return key, tomllib.loads(f"value = {value}")["value"]
    return key, value


def read_option(text: str) -> tuple[str, Any]:
    """The same for a component's option, whose own type decides if `7` is a name or a number."""
    key, value = read_assignment(text)
    written = text.partition("=")[2].strip()
    if value == written and written.startswith(("{", "[")):
        raise ConfigError(f"{key}: the value is not valid JSON or TOML: {written!r}")
    return key.replace("-", "_"), value if isinstance(value, dict | list | str | None) else written


Settings = Mapping[str, Any]

_CHANGES_SHOWN = 3
_LONGEST_SHOWN = 120


def changed_settings(
    before: Settings, now: Settings, free: Collection[str] = (), defaults: Settings | None = None
) -> list[str]:
    """Each difference in words, but for the dotted keys in `free`.

    A key that `before` lacks counts as its value in `defaults`: it was added since.
    """
    was, is_now = _flattened(before), _flattened(now)
    was |= {key: value for key, value in _flattened(defaults or {}).items() if key not in was}
    changes = []
    for key in was | is_now:
        if was.get(key) != is_now.get(key) and key not in free:
            values = f"was {was.get(key)!r}, is now {is_now.get(key)!r}"
            changes.append(f"{key} {values if len(values) < _LONGEST_SHOWN else 'differs'}")
    return changes


def refuse_changes(output: object, changes: Sequence[str], way_out: str) -> None:
    if changes:
        shown = "; ".join(changes[:_CHANGES_SHOWN])
        raise ConfigError(f"{output} was begun under other settings: {shown}. {way_out}")


def _flattened(settings: Settings, prefix: str = "") -> dict[str, Any]:
    """Dotted keys, with values as they come back from a file."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = json.loads(to_json(value))
    return flat
