"""The forward pass of a model with bfloat16 weights and a float32 adapter."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from peft.helpers import disable_input_dtype_casting


@contextmanager
def in_own_precision(model: Any) -> Iterator[None]:
    """Autocast, if the weights are bfloat16.

    PEFT would copy each layer's input to float32, and autocast would copy it back: a fifth of a
    step's time on a CPU.
    """
    is_half = model.dtype == torch.bfloat16
    with (
        torch.autocast(model.device.type, torch.bfloat16, is_half),
        disable_input_dtype_casting(model, is_half),
    ):
        yield
