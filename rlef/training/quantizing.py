"""FP8 and AWQ by llmcompressor, in the compressed-tensors format of transformers and vLLM."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import torch

from ...errors import ConfigError
from ...extras import require

# Weights that share a 4-bit scale. The first is the usual one, if it divides every layer's width.
_GROUP_SIZES = (128, 64, 32)


def to_fp8(model: Any, tokenizer: Any) -> None:
    """Activations are scaled for each token as it comes, so there is nothing to calibrate."""
    modifier = _quantization(model, scheme="FP8_DYNAMIC", targets="Linear")
    _apply(model, tokenizer, recipe=[modifier])


def to_awq(model: Any, tokenizer: Any, samples: Sequence[list[int]]) -> None:
    """Four bits a weight, calibrated on the tokens of `samples`."""
    linear = (each for each in model.get_decoder().modules() if isinstance(each, torch.nn.Linear))
    widths = {each.in_features for each in linear}
    group = next((size for size in _GROUP_SIZES if not any(w % size for w in widths)), None)
    if group is None:
        raise ConfigError(
            f"AWQ needs layers whose widths are multiples of {_GROUP_SIZES[-1]}, and this "
            f"model's are {sorted(widths)}"
        )
    weights = {"num_bits": 4, "symmetric": False, "strategy": "group", "group_size": group}
    groups = {"group_0": {"targets": ["Linear"], "weights": weights}}
    scaling = require("llmcompressor.modifiers.transform", "quantize").AWQModifier()
    rows = {"input_ids": list(samples), "attention_mask": [[1] * len(each) for each in samples]}
    # It pins memory, which torch can't do without a GPU.
    unpinned = patch.object(torch.Tensor, "pin_memory", lambda tensor: tensor)
    with nullcontext() if torch.cuda.is_available() else unpinned:
        _apply(
            model,
            tokenizer,
            recipe=[scaling, _quantization(model, config_groups=groups)],
            dataset=require("datasets", "quantize").Dataset.from_dict(rows),
            num_calibration_samples=len(samples),
            shuffle_calibration_samples=False,
        )


def _quantization(model: Any, **scheme: Any) -> Any:
    """The output layer stays as it is, and so do the embeddings."""
    output = model.get_output_embeddings()
    kept = [name for name, module in model.named_modules() if module is output]
    modifiers = require("llmcompressor.modifiers.quantization", "quantize")
    return modifiers.QuantizationModifier(ignore=kept, **scheme)


def _apply(model: Any, tokenizer: Any, **arguments: Any) -> None:
    require("llmcompressor", "quantize").oneshot(model=model, processor=tokenizer, **arguments)
