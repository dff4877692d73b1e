"""Datasets, prompts, generation, evaluation, audit and training."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .data.dataset import read_split
    from .data.pairs import export_pairs
    from .data.prepare import prepare
    from .data.rollouts import filter_by_pass_rate
    from .evaluation.evaluating import evaluate
    from .generation.baseline import Baseline
    from .generation.predicting import predict
else:
    # Loaded on first use: every command passes through here, and few need PyArrow and NumPy.
    _HOMES = {
        "Baseline": "generation.baseline",
        "evaluate": "evaluation.evaluating",
        "export_pairs": "data.pairs",
        "filter_by_pass_rate": "data.rollouts",
        "predict": "generation.predicting",
        "prepare": "data.prepare",
        "read_split": "data.dataset",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)


__all__ = [
    "Baseline",
    "evaluate",
    "export_pairs",
    "filter_by_pass_rate",
    "predict",
    "prepare",
    "read_split",
]
