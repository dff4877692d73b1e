"""The built-in back ends."""

from ....scoring.plugins import Catalog, Registry
from ..backend import Backend
from .baseline import BaselineBackend
from .openai import OpenAIBackend
from .transformers import TransformersBackend
from .vllm import VllmBackend


def backend_catalog(registry: Registry) -> Catalog[Backend]:
    """Every back end in reach: ours, and those of the registry's plugins."""
    ours = (BaselineBackend, TransformersBackend, VllmBackend, OpenAIBackend)
    return registry.catalog(Backend, ours)  # type: ignore[type-abstract]
