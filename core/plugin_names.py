"""Plugins that a config, a recipe or a command names: a module, or a Python file."""

import hashlib
import importlib
import importlib.util
import os
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import ConfigError, PluginError

_loading = threading.RLock()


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


def load_plugin(name: str) -> ModuleType:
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
