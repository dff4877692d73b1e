"""Settings from a file or from KEY=VALUE, with errors that name the key, and their changes."""

import difflib
import json
import tomllib
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from ..errors import ConfigError, InputError
from .text import read_json, read_text
from .versions import check_version
from .writing import to_json

Model = TypeVar("Model", bound=BaseModel)
Settings = Mapping[str, Any]

SUFFIXES = (".toml", ".yaml", ".yml", ".json")
_MAX_YAML_CHARACTERS = 1_000_000

# YAML 1.1 takes these for booleans. Here they are nitric oxide, yttrium, nitrogen or a name.
_NOT_BOOLEANS = frozenset({"NO", "Y", "N", "y", "n"})
_PROBLEMS_SHOWN = 20
_CHANGES_SHOWN = 3
_LONGEST_SHOWN = 120


def read_settings(path: str | Path, *, repeats: bool = True) -> dict[str, Any]:
    """Read a TOML, YAML or JSON file that holds a mapping.

    Only JSON may repeat a key, of which the last counts. Stored configs may rely on that.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ConfigError(f"{path}: a settings file must end in {', '.join(SUFFIXES)}")
    try:
        text = read_text(path)
    except (InputError, OSError) as error:
        raise ConfigError(str(error)) from error
    try:
        from_json: Any = partial(json.loads, object_pairs_hook=None if repeats else _each_once)
        loads = {".toml": tomllib.loads, ".json": from_json}.get(suffix, _load_yaml)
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


def read_stored(model: type[Model], path: Path, newest: int) -> Model:
    """A JSON record that we wrote, unless a later release than this one did."""
    stored = read_json(path)
    check_version(stored, path, newest)
    return validate(model, stored, str(path))


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that suggests the closest choice or lists them all."""
    choices = sorted(choices)
    if close := difflib.get_close_matches(word.lower(), choices, n=1):
        return f" Did you mean {close[0]!r}?"
    return f" Choose from: {', '.join(choices)}." if choices else ""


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


def _each_once(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    keys = Counter(key for key, _ in pairs)
    if repeated := [key for key in keys if keys[key] > 1]:
        raise ValueError(f"the key {repeated[0]!r} is given twice")
    return dict(pairs)


def _load_yaml(text: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.nodes import MappingNode, ScalarNode

    too_long = ValueError(
        f"longer than the cap of {_MAX_YAML_CHARACTERS:,} characters, with any aliases written out"
    )
    if len(text) > _MAX_YAML_CHARACTERS:
        raise too_long

    @cache
    def length(node: Any) -> int:
        if isinstance(node, ScalarNode):
            return len(node.value) or 1
        if not isinstance(node, MappingNode):
            return 1 + sum(map(length, node.value))
        # Beside a `<<` key, ruamel.yaml would keep the last of two equal keys without a word.
        _each_once([(key.value, None) for key, _ in node.value if isinstance(key, ScalarNode)])
        return 1 + sum(map(length, chain(*node.value)))

    class Constructor(SafeConstructor):
        def construct_document(self, node: Any) -> Any:
            if length(node) > _MAX_YAML_CHARACTERS:
                raise too_long
            return super().construct_document(node)

        def bool_or_formula(self, node: Any) -> Any:
            return node.value if node.value in _NOT_BOOLEANS else self.construct_yaml_bool(node)

    Constructor.add_constructor("tag:yaml.org,2002:bool", Constructor.bool_or_formula)
    yaml = YAML(typ="safe", pure=True)
    # Under 1.2, a `no` among a trainer's options would be text, and so count as true.
    yaml.version, yaml.Constructor = (1, 1), Constructor
    try:
        with warnings.catch_warnings(action="ignore"):  # that 1e-3 is a number only from 1.2 on
            return yaml.load(text)
    except (YAMLError, AssertionError) as error:  # it asserts that a %YAML version is known
        raise ValueError(" ".join(str(error).split())) from error


def _keys_at(model: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    for step in path:
        if isinstance(step, str) and step in model.model_fields:
            model = _model_in(model.model_fields[step].annotation) or model
    return list(model.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _flattened(settings: Settings, prefix: str = "") -> dict[str, Any]:
    """Dotted keys, with values as they come back from a file."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = json.loads(to_json(value))
    return flat
