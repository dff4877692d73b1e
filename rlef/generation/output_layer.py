"""Keeps a batch's first token from costing a copy of the output layer for each prompt."""

from typing import Any


def share_output_layer(model: Any) -> None:
    """Make the layer's input contiguous, so that torch multiplies the batch as one matrix.

    Transformers hands it a slice. With frozen weights, as under LoRA, torch then repeats the layer
    for each row, and in bfloat16 on a CPU it writes those copies out: 57 MB each for a 135M model.
    """
    model.get_output_embeddings().register_forward_pre_hook(_contiguous)


def _contiguous(_: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(each.contiguous() for each in inputs)
