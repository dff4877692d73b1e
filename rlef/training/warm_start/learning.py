"""Next-token prediction on lessons, which resumes where it was stopped."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from ....files.writing import atomic_write
from ...stages import Advance
from ..precision import in_own_precision

_WARM_UP_STEPS = 20
_DECAY_SHARE = 0.6
_NO_LABEL = -100

# A question's and its answer's.
Tokens = tuple[list[int], list[int]]


def fit(
    model: Any,
    optimizers: Sequence[torch.optim.Optimizer],
    batches: Iterable[list[Tokens]],
    steps: int,
    checkpoint: Path,
    advance: Advance,
    checkpoint_every: int = 100,
    micro_batch_size: int | None = None,
) -> None:
    model.train()
    peak_rates = [optimizer.defaults["lr"] for optimizer in optimizers]
    frozen = {name for name, weights in model.named_parameters() if not weights.requires_grad}
    done = 0
    if checkpoint.exists():
        done, (weights, *states) = torch.load(checkpoint, map_location=model.device)
        model.load_state_dict(weights, strict=not frozen)
        for optimizer, state in zip(optimizers, states, strict=True):
            optimizer.load_state_dict(state)
    advance(done)
    for step, batch in islice(enumerate(batches, start=1), done, steps):
        _add_gradients(model, batch, micro_batch_size or len(batch))
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        share = min(step / _WARM_UP_STEPS, 1, (steps + 1 - step) / steps / _DECAY_SHARE)
        for optimizer, rate in zip(optimizers, peak_rates, strict=True):
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.step()
            optimizer.zero_grad()
        if step % checkpoint_every == 0:
            weights = {k: v for k, v in model.state_dict().items() if k not in frozen}
            with atomic_write(checkpoint, binary=True) as file:
                torch.save((step, [weights, *(each.state_dict() for each in optimizers)]), file)
        advance(1)


def _add_gradients(model: Any, batch: list[Tokens], at_once: int) -> None:
    """Those of the whole batch's mean loss. Memory is needed for `at_once` lessons alone."""
    taught = sum(len(answer) for _, answer in batch)
    for start in range(0, len(batch), at_once):
        part = batch[start : start + at_once]
        inputs = _padded([question + answer for question, answer in part], 0)
        labels = _padded([[_NO_LABEL] * len(q) + answer for q, answer in part], _NO_LABEL)
        inputs, labels = inputs.to(model.device), labels.to(model.device)
        with in_own_precision(model):
            loss = model(input_ids=inputs, labels=labels, use_cache=False).loss
        (loss * (sum(len(answer) for _, answer in part) / taught)).backward()


def _padded(rows: Sequence[list[int]], filler: int) -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], True, filler)
