import itertools

import pytest
import torch

from synreason import ConfigError, score
from synreason.rlef.training.data import read_splits
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.sft import Muon, fit, pretrained_examples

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


def written(lab_data, changes):
    """Each training target's example, as its question and its answer."""
    recipe, tokenizer = load_recipe("cpu-lm", changes), make_tokenizer([])
    train = read_splits(recipe, lab_data).train
    examples = pretrained_examples(recipe, recipe.supervised, train, tokenizer)
    return [
        (each, *map(tokenizer.decode, pair)) for each, pair in zip(train, examples, strict=True)
    ]


def test_a_pretrained_model_is_taught_the_likeliest_set_first(lab_data):
    for example, _, answer in written(lab_data, {}):
        assert answer.startswith("```python")
        assert score(answer, list(map(list, example.references))).rank == 1


@pytest.mark.parametrize(("user", "share"), [("{target} {think}", 0.25), ("{target}", 0)])
def test_reasoning_varies_in_length_and_keeps_its_switch(user, share, lab_data):
    changes = {"thinking": True, "prompt.user": user, "supervised.reasoning_sentences": 6}
    examples = written(lab_data, changes)
    plain = ["/no_think" in question for _, question, _ in examples]
    assert plain == ["<think>" not in answer for *_, answer in examples]
    assert sum(plain) / len(plain) == pytest.approx(share, abs=0.02)
    sentences = {answer.partition("</think>")[0].count(".") for *_, answer in examples}
    assert sentences - {0} == {1, 2, 3, 4, 5, 6}


def test_a_run_may_end_after_its_sft(cli, seconds, lab_data, tmp_path):
    steps = ["--set", "grpo.steps=0", "--set", "warm_start.steps=2"]
    result = cli("train", seconds, "--data", lab_data, "--out", tmp_path / "run", *steps)
    assert f"the model {tmp_path / 'run/start'}." in result.stderr
    assert "GRPO's gain" not in result.stdout
    assert cli("export", tmp_path / "run", "--out", tmp_path / "out").exit_code == 0
    assert "trained by SFT, and" in (tmp_path / "out/README.md").read_text()
    with pytest.raises(ConfigError, match="nothing to train"):
        load_recipe("cpu-lm", {"grpo.steps": 0, "supervised.steps": 0})
