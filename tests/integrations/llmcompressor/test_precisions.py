"""The tiny model, exported by the real llmcompressor and asked through `predict`."""

import json

import pytest
import torch
from safetensors.torch import load_file

from synreason.rlef import predict

from ...rlef.training.conftest import cli, finished, lab_data, seconds  # noqa: F401


@pytest.mark.parametrize(
    ("precision", "dtype"), [("fp8", torch.float8_e4m3fn), ("awq", torch.int32)]
)
def test_a_quantized_model_answers(precision, dtype, request, tmp_path):
    run_command, run, data = map(request.getfixturevalue, ("cli", "finished", "lab_data"))
    result = run_command("export", run, "--out", tmp_path, "--precision", precision)
    assert result.exit_code == 0, (result.output, result.exception)
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["quantization_config"]["quant_method"] == "compressed-tensors"
    weights = load_file(tmp_path / "model.safetensors")
    # Seven linear layers in each of two blocks.
    assert sum(each.dtype == dtype and "zero" not in name for name, each in weights.items()) == 14
    assert weights["lm_head.weight"].dtype == torch.bfloat16
    ours, theirs = (predict(data=data, model=each) for each in (tmp_path, run / "model"))
    same = [one.sets[:1] == other.sets[:1] for one, other in zip(ours, theirs, strict=True)]
    assert sum(same) >= 0.7 * len(same)
    for file in tmp_path.iterdir():
        assert str(data.parents[1]).encode() not in file.read_bytes(), file
