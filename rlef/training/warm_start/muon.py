"""The Muon optimizer (Jordan et al., 2024), in the weights' own precision.

Torch's works in bfloat16, which is about ten times slower on a CPU without instructions for it.
"""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM = 0.95
_ITERATIONS = 5
_QUINTIC = (3.4445, -4.775, 2.0315)
# Updates are scaled to AdamW's usual root mean square, so that its learning rates suit.
_UPDATE_SIZE = 0.2


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                average = self.state[weights].setdefault("average", torch.zeros_like(weights))
                average.lerp_(weights.grad, 1 - _MOMENTUM)
                direction = _orthogonalized(weights.grad.lerp(average, _MOMENTUM))
                update = direction * _UPDATE_SIZE * max(weights.shape) ** 0.5
                weights -= group["lr"] * (update + group["weight_decay"] * weights)


def _orthogonalized(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values brought near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    first, third, fifth = _QUINTIC
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix
