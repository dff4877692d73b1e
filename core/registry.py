"""Collects components from the built-ins, from entry points and from plugins passed directly."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from typing import Any, Generic, TypeVar

import pluggy

from ..errors import ConfigError, PluginError
from ..files.settings import nearest, validate
from ..parsers import builtin as builtin_parsers
from ..parsers.component import Component, Normalizer, Parser
from ..rewards import builtin as builtin_rewards
from ..rewards.base import Reward
from ..rewards.checks import thermodynamics
from ..rewards.checks.energies import EnergyFile, EnergySource
from . import hooks
from .config import Choice
from .plugin_names import load_plugin

C = TypeVar("C", bound=Component)

BUILT_IN = "built-in"


class Catalog(Generic[C]):
    """The registered classes of one kind, by name."""

    def __init__(self, base: type[C]) -> None:
        self.base = base
        self.kind = "energies" if base is EnergySource else base.__name__.lower()
        self.classes: dict[str, type[C]] = {}
        self.origins: dict[str, str] = {}
        # By a component's name, what turns its options that name other components into those.
        self.resolvers: dict[str, Callable[[Mapping[str, Any]], Mapping[str, Any]]] = {}

    def add(self, component: type[C], origin: str) -> None:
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
            raise PluginError(
                f"duplicate name: the {self.kind} {name!r} is registered by both "
                f"{self.origins[name]!r} and {origin!r}"
            )
        self.origins.setdefault(name, origin)

    def build(self, name: str, options: Mapping[str, Any]) -> C:
        """The named component, with its options validated."""
        if name not in self.classes:
            raise ConfigError(f"unknown {self.kind} {name!r}.{nearest(name, self.classes)}")
        options = self.resolvers.get(name, dict)(options)
        try:
            return validate(self.classes[name], options, f"options of the {self.kind} {name!r}")
        except (ConfigError, PluginError):
            raise
        except Exception as error:
            raise PluginError(f"the {self.kind} {name!r} failed to start: {error!r}") from error


class Registry:
    """Every plugin in reach. Each `Scorer` makes its own, so there is no global state."""

    def __init__(self, plugins: Iterable[object] = ()) -> None:
        """A plugin is a component class, a module or object with hooks, or a module's name."""
        self._manager = pluggy.PluginManager("synreason")
        self._manager.add_hookspecs(hooks)
        self._origins: dict[str, str] = {}
        self._classes: dict[type[Component], str] = {}
        self._named: set[str] = set()
        self.from_named_plugins: set[type[Component]] = set()
        self.add(builtin_parsers, BUILT_IN)
        self.add(builtin_rewards, BUILT_IN)
        self.add(thermodynamics, BUILT_IN)
        for entry in sorted(entry_points(group="synreason"), key=lambda entry: entry.name):
            try:
                plugin = entry.load()
            except Exception as error:
                raise PluginError(
                    f"plugin {entry.name!r} ({entry.value}) failed to load: {error!r}"
                ) from error
            self.add(plugin, entry.name)
        for plugin in plugins:
            if isinstance(plugin, str):
                self._named.add(plugin)
                self.add(load_plugin(plugin), plugin)
            else:
                self.add(plugin, getattr(plugin, "__name__", type(plugin).__name__))
        self.normalizers = self.catalog("register_normalizers", Normalizer)  # type: ignore[type-abstract]
        self.parsers = self.catalog("register_parsers", Parser)  # type: ignore[type-abstract]
        self.rewards = self.catalog("register_rewards", Reward)  # type: ignore[type-abstract]
        self.energies = self.catalog("register_energies", EnergySource)  # type: ignore[type-abstract]
        self.rewards.resolvers[thermodynamics.Thermodynamics.name] = self._with_energies

    def _with_energies(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        if "energies" not in options:
            return options
        given = options["energies"]
        listed = given if isinstance(given, list | tuple) else [given]
        return {**options, "energies": tuple(map(self._energy_source, listed))}

    def _energy_source(self, given: Any) -> EnergySource:
        """From a name, a name with options, or a file's path."""
        if isinstance(given, EnergySource):
            return given
        if isinstance(given, PathLike) or (isinstance(given, str) and Path(given).suffix):
            return EnergyFile(path=Path(given))
        choice = validate(Choice, given, "energies")
        return self.energies.build(choice.name, choice.options)

    def add(self, plugin: object, origin: str) -> None:
        """Take one more plugin. Catalogs made from now on include it."""
        if isinstance(plugin, type) and issubclass(plugin, Component):
            self._classes.setdefault(plugin, origin)
            return
        if self._manager.is_registered(plugin):
            return
        key = f"{origin}-{len(self._origins)}"
        self._origins[key] = origin
        try:
            self._manager.register(plugin, key)
        except Exception as error:
            raise PluginError(f"plugin {origin!r} is broken: {error}") from error
        callers = self._manager.get_hookcallers(plugin) or []
        if not callers:
            # A module without hooks offers the components that it defines.
            if not (defined := _defined_in(plugin)):
                raise PluginError(
                    f"plugin {origin!r} defines no component with a name, and has no function"
                    " marked with @synreason.hookimpl"
                )
            self._classes |= dict.fromkeys(defined, origin)
        for caller in callers:
            if not caller.has_spec():
                known = [name for name in vars(hooks) if name.startswith("register_")]
                raise PluginError(
                    f"plugin {origin!r}: unknown hook {caller.name!r}.{nearest(caller.name, known)}"
                )

    def catalog(self, hook: str, base: type[C]) -> Catalog[C]:
        """What the plugins offer through one hook."""
        catalog = Catalog(base)
        # Called one at a time, so that a fault can be laid at its plugin's door.
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            origin = self._origins[implementation.plugin_name]
            offered: list[type[C]] = []
            try:
                implementation.function(offered.append)
            except Exception as error:
                raise PluginError(f"plugin {origin!r} failed in {hook}: {error!r}") from error
            for component in offered:
                catalog.add(component, origin)
        for component_class, origin in self._classes.items():
            if issubclass(component_class, base):
                catalog.add(component_class, origin)
        self.from_named_plugins.update(
            each for name, each in catalog.classes.items() if catalog.origins[name] in self._named
        )
        return catalog


def _defined_in(plugin: object) -> list[type[Component]]:
    return [
        value
        for value in (vars(plugin).values() if inspect.ismodule(plugin) else ())
        if isinstance(value, type) and issubclass(value, Component)
        if value.__module__ == getattr(plugin, "__name__", None) and "name" in vars(value)
    ]
