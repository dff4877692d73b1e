import json
from pathlib import Path

import pytest

from synreason import ConfigError, InputError
from synreason.rlef.generation import Prompt, Sampling
from synreason.rlef.generation.model_folder import Weights, read_defaults, save_defaults


def test_version_1_opens_and_is_what_is_written(tmp_path):
    prompt = Prompt(user="{target}", k=3, thinking=False)
    save_defaults(tmp_path, prompt, Sampling(temperature=0, max_tokens=96))
    stored = read_defaults(Path(__file__).parent / "version_1")
    assert stored == read_defaults(tmp_path)
    assert stored.prompt == prompt


def test_no_defaults_and_newer_defaults(tmp_path):
    assert read_defaults(tmp_path) is None
    (tmp_path / "synreason.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="newer"):
        read_defaults(tmp_path)


@pytest.mark.parametrize("base", ["../start", "Qwen/Qwen3-4B"])
def test_an_adapter_names_its_base(tmp_path, base):
    (tmp_path / "start").mkdir()
    (adapter := tmp_path / "adapter").mkdir()
    (adapter / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": base}))
    found = str(tmp_path / "start") if base == "../start" else base
    assert Weights.locate(str(adapter), None) == Weights(found, str(adapter))


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(ConfigError, match="no model folder"):
        Weights.locate(str(tmp_path / "absent"), None)


def test_the_checksum_follows_the_weights_alone(tmp_path):
    weights = Weights(str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"old")
    before = weights.checksum()
    (tmp_path / "run.jsonl").write_text("{}")
    assert weights.checksum() == before
    (tmp_path / "model.safetensors").write_bytes(b"new")
    assert weights.checksum() != before
