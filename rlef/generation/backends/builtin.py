"""The built-in back ends, registered through the hook that plugins use."""

import sys
from collections.abc import Callable, Iterable

from ....core.registry import BUILT_IN, Catalog, Registry
from ....parsers.component import hookimpl
from ..backend import Backend
from .baseline import BaselineBackend
from .openai import OpenAIBackend
from .transformers import TransformersBackend
from .vllm import VllmBackend


@hookimpl
def register_backends(register: Callable[[type[Backend]], None]) -> None:
    for backend in (BaselineBackend, TransformersBackend, VllmBackend, OpenAIBackend):
        register(backend)


def backend_catalog(plugins: Iterable[object] = ()) -> Catalog[Backend]:
    """Every back end in reach: ours, those of installed plugins, and those of `plugins`."""
    registry = Registry(plugins)
    registry.add(sys.modules[__name__], BUILT_IN)
    return registry.catalog("register_backends", Backend)  # type: ignore[type-abstract]
