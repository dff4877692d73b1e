"""`synreason export` in BF16. tests/integrations/llmcompressor has the other precisions."""

import json
import shutil

import peft
import pytest
import torch
import transformers

from synreason.rlef import predict

from ...adapters.kit import make_tokenizer, tiny_model


@pytest.fixture(scope="module")
def exported(cli, finished, tmp_path_factory):
    """From a copy of the run, which is then deleted."""
    folder = tmp_path_factory.mktemp("export")
    shutil.copytree(finished, folder / "run")
    result = cli("export", folder / "run", "--out", folder / "model")
    assert result.exit_code == 0, result.output
    shutil.rmtree(folder / "run")
    return folder / "model"


def load(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="float32")


def test_transformers_alone_loads_the_trained_model(exported, finished):
    tokens = transformers.AutoTokenizer.from_pretrained(exported)("BaTiO3=>", return_tensors="pt")
    start = load(finished / "start")(**tokens).logits
    trained = peft.PeftModel.from_pretrained(load(finished / "start"), finished / "model")
    wanted, found = trained(**tokens).logits, load(exported)(**tokens).logits
    assert (found - wanted).norm() < 0.1 * (start - wanted).norm()
    assert transformers.AutoConfig.from_pretrained(exported).dtype == torch.bfloat16
    assert not list(exported.glob("adapter*"))
    assert len({file.stat().st_mode for file in exported.iterdir()}) == 1


def test_it_answers_with_its_own_prompt_and_sampling(exported, finished, lab_data):
    ours, theirs = (predict(data=lab_data, model=each) for each in (exported, finished / "model"))
    assert [each.sets[0] for each in ours] == [each.sets[0] for each in theirs]
    assert {each.sets_asked for each in ours} == {2}
    drawing = transformers.GenerationConfig.from_pretrained(exported)
    assert (drawing.top_k, drawing.max_new_tokens) == (1, 10)


def test_it_still_knows_its_training_targets(exported, lab_data, caplog):
    trained = json.loads((lab_data / "train.jsonl").read_text().splitlines()[0])["target"]
    predict(trained, data=lab_data, model=exported)
    assert "say little about new targets" in caplog.text


def test_the_card_has_the_runs_figures_and_none_of_its_paths(exported, finished, lab_data):
    card = (exported / "README.md").read_text()
    for run in json.loads((finished / "results.json").read_text())["runs"]:
        top_1 = run["accuracy"]["any_recipe"]["top_1"]["value"]
        assert f"| {run['name']} | Top-1 | {top_1:.3f} |" in card
    for file in exported.iterdir():
        assert str(lab_data.parents[1]).encode() not in file.read_bytes(), file


def test_an_output_layer_that_was_tied_keeps_its_training(cli, finished, tmp_path):
    run = shutil.copytree(finished, tmp_path / "run")
    config = tiny_model(tokenizer := make_tokenizer([])).config
    config.tie_word_embeddings = True
    base = transformers.AutoModelForCausalLM.from_config(config)
    base.save_pretrained(run / "start")
    tokenizer.save_pretrained(run / "start")
    lora = peft.LoraConfig(target_modules="all-linear", modules_to_save=["lm_head"])
    model = peft.get_peft_model(load(run / "start"), lora)
    model.base_model.model.lm_head.modules_to_save["default"].weight.data.fill_(2)
    model.save_pretrained(run / "model")
    assert cli("export", run, "--out", tmp_path / "out").exit_code == 0
    loaded = load(tmp_path / "out")
    assert loaded.lm_head.weight.eq(2).all()
    assert loaded.get_input_embeddings().weight.abs().max() < 1


def test_what_cannot_be_exported_leaves_nothing(cli, finished, tmp_path):
    run, out = shutil.copytree(finished, tmp_path / "run"), tmp_path / "out"
    kept = (run / "start/model.safetensors").read_bytes()
    for arguments, cause in [
        ([run / "model", "--out", out], f"Did you mean {run}?"),
        ([run, "--out", run / "start"], "is not empty"),
        ([run, "--out", out, "--precision", "fp8"], "pip install '.[quantize]'"),
        ([run, "--out", out, "--precision", "awq", "--data", tmp_path], "Name that dataset's"),
    ]:
        result = cli("export", *arguments)
        assert (result.exit_code, cause in result.stderr) == (1, True), result.stderr
    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(record | {"finished": False}))
    assert "is unfinished" in cli("export", run, "--out", out).stderr
    assert not out.exists()
    assert (run / "start/model.safetensors").read_bytes() == kept
