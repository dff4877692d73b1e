import itertools

import pytest
import torch

from synreason.rlef.training.sft import Muon, fit

from ...adapters.kit import make_tokenizer, tiny_model

# Of unequal lengths, so that a plain mean of the parts would differ from the whole.
BATCH = [([1, 2], [3] * 9), ([4], [5, 6]), ([7, 8, 9], [1]), ([2], [4, 4, 7]), ([3], [8, 9])]


def taught(tmp_path, micro_batch_size):
    """The change of the weights in one step, and the examples in each forward pass."""
    torch.manual_seed(0)
    model, sizes = tiny_model(make_tokenizer([])), []
    model.register_forward_hook(lambda _, __, output: sizes.append(len(output.logits)))
    before = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    optimizer = torch.optim.SGD(model.parameters(), lr=20)
    batches = itertools.repeat(BATCH)
    fit(model, [optimizer], batches, 1, tmp_path / "none", id, micro_batch_size=micro_batch_size)
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach() - before, sizes


def test_micro_batches_take_the_whole_batchs_step(tmp_path):
    (whole, at_once), (parts, in_turn) = taught(tmp_path, None), taught(tmp_path, 2)
    assert (at_once, in_turn) == ([5], [2, 2, 1])
    assert whole.norm() > 0.1
    torch.testing.assert_close(parts, whole)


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


def test_a_checkpoint_for_another_vocabulary_is_not_resumed(tmp_path, caplog):
    def begun_at(words):
        model, steps = tiny_model(make_tokenizer(words)), []
        optimizers = [torch.optim.SGD(model.parameters(), lr=1)]
        fit(model, optimizers, itertools.repeat(BATCH), 2, tmp_path / "sft.pt", steps.append, 1)
        return steps[0]

    assert [begun_at([]), begun_at([]), begun_at(["BaO"])] == [0, 2, 0]
    assert "SFT restarts" in caplog.text
