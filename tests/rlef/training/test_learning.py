import itertools

import torch

from synreason.rlef.training.warm_start.learning import fit

from ...adapters.kit import make_tokenizer, tiny_model

# Of unequal lengths, so that a plain mean of the parts would differ from the whole.
BATCH = [([1, 2], [3] * 9), ([4], [5, 6]), ([7, 8, 9], [1]), ([2], [4, 4, 7]), ([3], [8, 9])]


def taught(tmp_path, micro_batch_size):
    """The change of the weights in one step, and the lessons in each forward pass."""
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
