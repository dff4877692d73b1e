import pytest
import torch

from synreason.rlef.training.warm_start.muon import Muon


@pytest.mark.parametrize("shape", [(16, 32), (32, 16), (16, 16)])
def test_steps_are_those_of_torch_to_within_its_precision(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.clone())
    optimizers = [
        Muon([ours], 0.1, weight_decay=0.03),
        torch.optim.Muon([theirs], 0.1, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(5):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()
