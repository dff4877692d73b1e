"""Datasets, prompts, generation, evaluation, audit and training."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .baseline.suggesting import Baseline, Suggestion
    from .dataset.examples import read_split
    from .evaluation.evaluating import evaluate
    from .generation.predicting import predict
    from .preparing.prepare import prepare
    from .preparing.rollouts import export_pairs, filter_by_pass_rate
else:
    # Loaded on first use: every command passes through here, and few need PyArrow and NumPy.
    _HOMES = {
        "Baseline": "baseline.suggesting",
        "Suggestion": "baseline.suggesting",
        "evaluate": "evaluation.evaluating",
        "export_pairs": "preparing.rollouts",
        "filter_by_pass_rate": "preparing.rollouts",
        "predict": "generation.predicting",
        "prepare": "preparing.prepare",
        "read_split": "dataset.examples",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)


__all__ = [
    "Baseline",
    "Suggestion",
    "evaluate",
    "export_pairs",
    "filter_by_pass_rate",
    "predict",
    "prepare",
    "read_split",
]
