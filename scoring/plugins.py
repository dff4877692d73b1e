"""Collects what plugins offer: the built-ins, installed entry points, and those given by a user."""

import hashlib
import importlib
import importlib.util
import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar

import pluggy

from ..component import Component, hookimpl
from ..errors import ConfigError, PluginError
from ..files.settings import nearest, validate
from ..parsers import builtin as builtin_parsers
from ..parsers.base import Normalizer, Parser
from ..rewards import builtin as builtin_rewards
from ..rewards.base import Reward
from ..rewards.energy_sources import EnergySource
from . import hooks

C = TypeVar("C", bound=Component)

BUILT_IN = "built-in"

_PROJECT = "synreason"
_HOOKS = [name for name in vars(hooks) if name.startswith("register_")]
_BASES: dict[type[Component], str] = {
    Normalizer: "register_normalizers",
    Parser: "register_parsers",
    Reward: "register_rewards",
    EnergySource: "register_energies",
}
_loading = threading.RLock()


class Catalog(Generic[C]):
    """The registered classes of one kind, by name."""

    def __init__(self, base: type[C], registry: "Registry") -> None:
        self.base = base
        self.kind = "energies" if base is EnergySource else base.__name__.lower()
        self.classes: dict[str, type[C]] = {}
        self.origins: dict[str, str] = {}
        self._registry = registry

    def add(self, origin: str, component: type[C]) -> None:
        """Register a class that the plugin named `origin` offers."""
        if not (isinstance(component, type) and issubclass(component, self.base)):
            raise PluginError(
                f"plugin {origin!r} registered {component!r}, "
                f"which is not a subclass of {self.base.__name__}"
            )
        name = getattr(component, "name", None)
        if not isinstance(name, str) or not name:
            raise PluginError(f"plugin {origin!r}: {component.__name__} needs a `name`")
        if inspect.isabstract(component):
            missing = ", ".join(sorted(component.__abstractmethods__))
            raise PluginError(f"plugin {origin!r}: {component.__name__} must define {missing}")
        if self.classes.setdefault(name, component) is not component:
            raise _duplicate(self.kind, name, self.origins[name], origin)
        self.origins.setdefault(name, origin)

    def build(self, name: str, options: Mapping[str, Any]) -> C:
        """The named component, with its options validated."""
        if name not in self.classes:
            raise ConfigError(f"unknown {self.kind} {name!r}.{nearest(name, self.classes)}")
        where = f"options of the {self.kind} {name!r}"
        try:
            return validate(self.classes[name], options, where, context=self._registry)
        except (ConfigError, PluginError):
            raise
        except Exception as error:
            raise PluginError(f"the {self.kind} {name!r} failed to start: {error!r}") from error


class Registry:
    """Every plugin in reach of one `Scorer`. There is no global state.

    A plugin is a component class, a module or an object with hooks, or a module's or file's name.
    """

    def __init__(self, plugins: Sequence[object] = ()) -> None:
        self._manager = pluggy.PluginManager(_PROJECT)
        self._manager.add_hookspecs(hooks)
        # Each registered plugin, with the name that messages give it.
        self._origins: list[tuple[object, str]] = []
        self._catalogs: dict[type[Component], Catalog[Any]] = {}
        # The origins that no user gave.
        self.installed = {BUILT_IN}
        self._add(builtin_parsers, BUILT_IN)
        self._add(builtin_rewards, BUILT_IN)
        self._load_installed()
        for name in (each for each in plugins if isinstance(each, str)):
            self._add(_load(name), name)
        first_unnamed = len(self._origins)
        for plugin in (each for each in plugins if not isinstance(each, str)):
            self._add(plugin, getattr(plugin, "__name__", type(plugin).__name__))
        # Given as objects, and so not in any config.
        self.unnamed = [plugin for plugin, _ in self._origins[first_unnamed:]]
        self.normalizers = self.catalog(Normalizer)  # type: ignore[type-abstract]
        self.parsers = self.catalog(Parser)  # type: ignore[type-abstract]
        self.rewards = self.catalog(Reward)  # type: ignore[type-abstract]
        self.energies = self.catalog(EnergySource)  # type: ignore[type-abstract]
        self.presets: dict[str, hooks.Preset] = {}
        self.preset_origins: dict[str, str] = {}
        self._call("register_presets", self._add_preset)

    def catalog(self, base: type[C], built_in: Iterable[type[C]] = ()) -> Catalog[C]:
        """What the plugins offer of one kind, after those of ours that live in a later package."""
        if base not in self._catalogs:
            catalog = Catalog(base, self)
            for component in built_in:
                catalog.add(BUILT_IN, component)
            self._call(_hook_of(base), catalog.add)
            self._catalogs[base] = catalog
        return self._catalogs[base]

    def unnamed_classes(self) -> list[type[Component]]:
        """What the unnamed plugins offer, which is all that another process can be told of them."""
        classes: list[type[Component]] = []
        for hook in _HOOKS:
            if hook != "register_presets":
                self._call(hook, lambda _, each: classes.append(each), among=self.unnamed)
        return classes

    def _load_installed(self) -> None:
        for entry in sorted(entry_points(group=_PROJECT), key=lambda entry: entry.name):
            try:
                is_new = self._manager.load_setuptools_entrypoints(_PROJECT, entry.name)
            except Exception as error:
                raise PluginError(
                    f"plugin {entry.name!r} ({entry.value}) failed to load: {error!r}"
                ) from error
            if not is_new:
                raise PluginError(f"two installed plugins are named {entry.name!r}")
            self.installed.add(entry.name)
            self._admit(self._manager.get_plugin(entry.name), entry.name)

    def _add(self, plugin: object, origin: str) -> None:
        if isinstance(plugin, Component):
            raise PluginError(
                f"plugin {origin!r}: give the class, and put its options in the config"
            )
        if isinstance(plugin, type) and issubclass(plugin, Component):
            plugin = _Classes([plugin])
        if self._manager.is_registered(plugin):
            # Naming an installed plugin counts as giving it.
            self.installed.discard(self._manager.get_name(plugin) or "")
            return
        try:
            self._manager.register(plugin, str(id(plugin)))
        except Exception as error:
            raise PluginError(f"plugin {origin!r} is broken: {error}") from error
        self._admit(plugin, origin)

    def _admit(self, plugin: object, origin: str) -> None:
        try:
            self._manager.check_pending()
        except pluggy.PluginValidationError as error:
            raise PluginError(
                f"plugin {origin!r}: {error}. The hooks are {', '.join(_HOOKS)}"
            ) from None
        if self._manager.get_hookcallers(plugin):
            self._origins.append((plugin, origin))
        elif defined := _defined_in(plugin):
            self._add(_Classes(defined), origin)
        else:
            raise PluginError(
                f"plugin {origin!r} defines no component with a name, and has no function"
                " marked with @synreason.hookimpl"
            )

    def _call(
        self, hook: str, register: Callable[..., None], among: list[object] | None = None
    ) -> None:
        """One plugin at a time, so that a fault or a name can be traced to its plugin."""
        for plugin, origin in self._origins:
            if among is None or any(plugin is each for each in among):
                others = [each for each, _ in self._origins if each is not plugin]
                caller = self._manager.subset_hook_caller(hook, others)
                try:
                    caller(register=partial(register, origin))
                except PluginError:
                    raise
                except Exception as error:
                    raise PluginError(f"plugin {origin!r} failed in {hook}: {error!r}") from error

    def _add_preset(self, origin: str, name: str, config: hooks.Preset) -> None:
        if not (isinstance(name, str) and isinstance(config, Mapping | os.PathLike)):
            raise PluginError(f"plugin {origin!r}: a preset is a name, and a mapping or a Path")
        if name in self.presets:
            raise _duplicate("preset", name, self.preset_origins[name], origin)
        self.presets[name], self.preset_origins[name] = config, origin


class _Classes:
    """The hooks of a class that is given alone, or of a module that has none of its own."""

    def __init__(self, classes: list[type[Component]]) -> None:
        for hook in set(map(_hook_of, classes)):
            setattr(self, hook, _offering([each for each in classes if _hook_of(each) == hook]))


def _hook_of(component: type[Component]) -> str:
    # Back ends are defined in a later package, and are the only other kind.
    own = (hook for base, hook in _BASES.items() if issubclass(component, base))
    return next(own, "register_backends")


def _offering(classes: list[type[Component]]) -> Callable[..., None]:
    @hookimpl
    def offer(register: Callable[[type[Component]], None]) -> None:
        for each in classes:
            register(each)

    return offer


def _defined_in(plugin: object) -> list[type[Component]]:
    if isinstance(plugin, type) and issubclass(plugin, Component):
        return [plugin]
    return [
        value
        for value in (vars(plugin).values() if inspect.ismodule(plugin) else ())
        if isinstance(value, type) and issubclass(value, Component)
        if value.__module__ == getattr(plugin, "__name__", None) and "name" in vars(value)
    ]


def _duplicate(kind: str, name: str, first: str, second: str) -> PluginError:
    return PluginError(
        f"duplicate name: the {kind} {name!r} is registered by both {first!r} and {second!r}"
    )


def anchored(names: Any, folder: Path) -> Any:
    """The names with files made absolute, since workers start in other folders."""
    if isinstance(names, str | os.PathLike):
        names = [names]
    if not isinstance(names, list | tuple):
        return names  # for validation to refuse
    return [
        str((folder / Path(name).expanduser()).resolve()) if _is_file(name) else name
        for name in names
    ]


def _load(name: str) -> ModuleType:
    if _is_file(name) and not Path(name).is_file():
        raise ConfigError(f"plugins: there is no file {name}")
    try:
        return _run_file(name) if _is_file(name) else importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise ConfigError(
                f"plugins: no module {name!r} is installed. The name of a file ends in .py"
            ) from None
        raise PluginError(f"plugin {name!r} failed to load: {error!r}") from error


def _is_file(name: object) -> bool:
    return isinstance(name, os.PathLike) or (isinstance(name, str) and name.endswith(".py"))


def _run_file(path: str) -> ModuleType:
    """Once a process, under a name that no installed module has."""
    name = f"synreason_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    with _loading:
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, path)
            if spec is None or spec.loader is None:
                raise ImportError("it is not a Python file")
            # Dataclasses and pydantic look the module up while it runs.
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]
