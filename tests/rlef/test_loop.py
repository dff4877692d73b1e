"""From samples to pass rates, and from those to the data of the next round of training."""

import csv
import json
from itertools import combinations
from pathlib import Path
from statistics import fmean

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from synreason import ConfigError, InputError, score
from synreason.cli.main import main
from synreason.files.pinned import file_checksum
from synreason.rlef import evaluate, export_pairs, filter_by_pass_rate, predict, prepare, read_split
from synreason.rlef.generation import Backend, Prompt, Reply, Sampling
from synreason.rlef.generation.model_folder import save_defaults
from synreason.rlef.generation.run import read_record
from synreason.rlef.prompts.prompt import fenced_answer

LAB = """target,precursors,split
BaTiO3,BaCO3 + TiO2,train
BaTiO3,BaO + TiO2,train
Ba2TiO4,BaO2 + TiO2,train
SrTiO3,SrCO3 + TiO2,train
LiCoO2,Li2CO3 + Co3O4,train
BaTi4O9,Ba(NO3)2 + TiO2,test
"""
REFERENCES = {
    "BaTiO3": ["BaCO3", "TiO2"],
    "Ba2TiO4": ["BaO2", "TiO2"],
    "SrTiO3": ["SrCO3", "TiO2"],
    "BaTi4O9": ["Ba(NO3)2", "TiO2"],
}
RANKS = {"BaTiO3": [1, 2, 0, 0], "Ba2TiO4": [0] * 4, "SrTiO3": [1] * 4, "BaTi4O9": [1, 0, 0, 0]}


class Parrot(Backend):
    """Replies with its prompt."""

    name = "parrot"
    model: str = ""

    def generate(self, targets, prompt, sampling):
        return enumerate(Reply(prompt.messages(each)[-1]["content"]) for each in targets)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab.csv").write_text(LAB)
    prepare("data", sources="lab.csv", prompt=Prompt(user="Make {target}.", k=2))
    Path("rollouts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rollouts()))


def rollouts():
    for target, ranks in RANKS.items():
        for rank in ranks:
            sets = [REFERENCES[target] if place == rank else ["ZnO"] for place in (1, 2)]
            text = f"<think>Hm.</think>{fenced_answer(sets)}"
            yield {"target": target, "references": [REFERENCES[target]], "completion": text}


def cli(line):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 0, (result.output, result.exception)
    return result


@pytest.mark.parametrize("top", [1, 10])
def test_pass_at_k_is_the_mean_over_every_choice_of_k_samples(top):
    evaluation = evaluate("rollouts.jsonl", resamples=50)
    for k in range(1, 5):
        drawn = [each for ranks in RANKS.values() for each in combinations(ranks, k)]
        expected = fmean(any(0 < rank <= top for rank in each) for each in drawn)
        assert evaluation.pass_at_k(k, top=top).value == pytest.approx(expected)
    assert evaluation.pass_at_k(1, top=top) == pytest.approx(evaluation.accuracy().top_k[top])
    with pytest.raises(ConfigError, match="from 1 to 4"):
        evaluation.pass_at_k(5)


def test_the_command_shows_pass_at_k_and_writes_pass_rates():
    line = "evaluate rollouts.jsonl --targets lab.csv --pass-rates rates.csv --html report.html"
    assert "pass@4" in cli(line).stdout
    assert "pass@4" in Path("report.html").read_text("utf-8")
    rates = {
        row["target"]: row
        for row in csv.DictReader(Path("rates.csv").read_text("utf-8-sig").splitlines())
    }
    assert [rates["BaTiO3"][key] for key in ("passes", "pass_rate", "top_1", "mrr")] == [
        *("2", "0.5", "0.25", "0.375")
    ]
    assert (rates["LiCoO2"]["samples"], rates["LiCoO2"]["pass_rate"]) == ("0", "")
    (run,) = json.loads(cli(f"{line} --json").stdout)["runs"]
    assert run["pass_at_k"]["top_10"]["4"]["value"] == pytest.approx(3 / 5)


def test_uneven_samples_are_remarked():
    assert "from 1 to 4 samples" in evaluate(list(rollouts())[3:], resamples=10).notes[0]


@pytest.mark.parametrize(
    ("bounds", "kept"),
    [
        ("", ["BaTiO3"]),
        ("--at-most 0.5", ["Ba2TiO4", "BaTiO3"]),
        ("--at-least 0.5 --k 1", ["SrTiO3"]),
    ],
)
def test_a_dataset_filtered_by_pass_rate(bounds, kept):
    assert "no rollout" in cli(f"data filter rollouts.jsonl --data data --out new {bounds}").stdout
    assert read_split("new", "train") == [
        e for e in read_split("data", "train") if e.target in kept
    ]
    assert pq.read_table("new/trl/train.parquet")["target"].to_pylist() == kept
    for name in ("test.jsonl", "trl/test.parquet"):
        assert Path("new", name).read_bytes() == Path("data", name).read_bytes()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"out": "data"}, "already uses"),
        ({"at_least": 50}, "from 0 to 1"),
        ({"at_least": 0.6, "at_most": 0.7}, "1 never pass and 1 always do"),
        ({"rollouts": list(rollouts())[-4:]}, "no rollout is for a target of the train split"),
    ],
)
def test_a_filter_that_cannot_be_applied(changes, cause):
    with pytest.raises((InputError, ConfigError), match=cause):
        filter_by_pass_rate(
            **{"data": "data", "rollouts": "rollouts.jsonl", "out": "new"} | changes
        )
    assert not Path("new").exists()


def test_pairs_from_the_literature_earn_the_full_reward():
    pairs, examples = export_pairs("data"), read_split("data", "train")
    assert [pair.prompt for pair in pairs] == pq.read_table("data/trl/train.parquet")[0].to_pylist()
    for pair, example in zip(pairs, examples, strict=True):
        ranks = [score(pair.completion, [each]).rank for each in example.references]
        assert ranks == list(range(1, len(ranks) + 1))
    assert "BaO" not in export_pairs("data", k=1)[1].completion[0]["content"]


def test_pairs_from_rollouts_are_whole_distinct_hits_on_training_targets():
    cut_off = next(rollouts()) | {"finish_reason": "length"}
    cut_off["completion"] += " More"
    pairs = export_pairs("data", rollouts=[*rollouts(), cut_off])
    assert [pair.target for pair in pairs] == ["BaTiO3", "BaTiO3", "SrTiO3"]
    assert pairs[0].completion[0]["content"] == next(rollouts())["completion"]
    assert len(export_pairs("data", rollouts="rollouts.jsonl", max_rank=1)) == 2
    with pytest.raises(InputError, match="already uses"):
        export_pairs("data", "rollouts.jsonl", rollouts="rollouts.jsonl")


def test_rollouts_keep_the_prompt_that_they_answered():
    predict(data="data", split="train", out="run.jsonl", prompt="short", shots=1)
    content = export_pairs("data", rollouts="run.jsonl")[0].prompt[0]["content"]
    assert 'SrTiO3: ["SrCO3", "TiO2"]\n\nList 10' in content
    assert export_pairs("data", rollouts="run.jsonl", shots=0)[0].prompt[0]["content"][:4] == "List"


@pytest.mark.parametrize("source", ["--no-thinking", "rollouts.jsonl"])
def test_trl_trains_on_the_export_as_it_is(source):
    trl = pytest.importorskip("trl")
    import datasets
    import transformers
    from tokenizers import Tokenizer, decoders, models
    from trl.chat_template_utils import qwen3_chat_template

    cli(f"data export --data data --out pairs.jsonl {source}")
    tokens = ["<|im_end|>", "\n", *map(chr, range(32, 127))]
    core = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, []))
    core.decoder = decoders.Fuse()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="<|im_end|>", chat_template=qwen3_chat_template
    )
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "head_dim": 16}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    transformers.set_seed(0)
    config = transformers.Qwen3Config(vocab_size=len(tokens), **sizes, **heads)
    transformers.Qwen3ForCausalLM(config).save_pretrained("start")
    quiet = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no"}
    trainer = trl.SFTTrainer(
        "start",
        trl.SFTConfig("sft", max_steps=8, learning_rate=0.02, logging_steps=1, **quiet),
        train_dataset=datasets.Dataset.from_json("pairs.jsonl", cache_dir="cache"),
        processing_class=tokenizer,
    )
    labels = trainer.data_collator([trainer.train_dataset[0]])["labels"][0]
    taught = tokenizer.decode(labels[labels >= 0])
    assert taught.startswith("```python" if source == "--no-thinking" else "<think>\nHm.")
    assert taught.strip().endswith("```<|im_end|>")
    trainer.train()
    losses = [step["loss"] for step in trainer.state.log_history if "loss" in step]
    assert losses[-1] < 0.8 * losses[0]


def test_shots_are_the_nearest_recipes_of_other_systems():
    (asked,) = predict(data="data", backend=Parrot(), prompt=Prompt(user="{target}?"), shots=5)
    assert asked.completion.splitlines()[1:] == [
        'SrTiO3: ["SrCO3", "TiO2"]',
        'LiCoO2: ["Co3O4", "Li2CO3"]',
        "",
        "BaTi4O9?",
    ]
    with pytest.raises(ConfigError, match="--data"):
        predict("ZnO", backend=Parrot(), shots=1)


def test_the_trainers_files_hold_the_prompts_that_predict_sends():
    cli("data prepare --source lab.csv --out shown --shots 2")
    for split in ("train", "test"):
        sent = predict(data="shown", split=split, backend=Parrot(), shots=2)
        for trainer in ("trl", "verl"):
            prompts = pq.read_table(f"shown/{trainer}/{split}.parquet")["prompt"].to_pylist()
            assert [each[-1]["content"] for each in prompts] == [each.completion for each in sent]


def test_a_run_does_not_resume_with_other_shots():
    predict("ZnO", data="data", backend=Parrot(), shots=1, out="run.jsonl")
    prepare("other", sources="lab.csv", split_by="system")
    for changes in ({"data": "other", "shots": 1}, {"data": "data"}):
        with pytest.raises(ConfigError, match=r"prompt\.shots"):
            predict("ZnO", backend=Parrot(), out="run.jsonl", **changes)


def test_the_baselines_training_targets_are_known_by_composition():
    Path("mine.csv").write_text("target,precursors\nTi2Ba2O6,BaCO3 + TiO2\nMgO,Mg\n")
    warning = "trained on 1 of the 2 targets (Ti2Ba2O6)"
    assert warning in cli("predict --targets mine.csv --data data --out run.jsonl").stderr
    assert "trained on" not in cli("predict --data data --out test.jsonl").stderr
    # A record from before such targets were listed still names its dataset.
    record = read_record("run.jsonl").model_dump(exclude={"trained_targets"})
    Path("older.run.json").write_text(json.dumps(record))
    Path("older.jsonl").write_bytes(Path("run.jsonl").read_bytes())
    assert warning in cli("evaluate older.jsonl").stderr
    Path("data").rename("gone")
    assert warning in cli("evaluate run.jsonl").stderr


def test_a_trained_models_targets_are_known_from_its_run(caplog):
    save_defaults("run/model", Prompt(user="{target}"), Sampling())
    checksums = {"train": file_checksum(Path("data/train.jsonl"))}
    Path("run/run.json").write_text(json.dumps({"data": "moved", "data_checksums": checksums}))
    predict(["SrTiO3", "MgO"], backend=Parrot(model="run/model"))
    assert not caplog.text
    Path("data").rename("run/data")
    predict(["SrTiO3", "MgO"], backend=Parrot(model="run/model"))
    assert "the model was trained on 1 of the 2 targets (SrTiO3)" in caplog.text


@pytest.mark.parametrize("train", ["data", "lab.csv", "data/train.jsonl"])
def test_evaluate_is_told_the_training_data(train):
    results = json.loads(cli(f"evaluate rollouts.jsonl --train {train} --json").stdout)
    assert results["runs"][0]["trained_targets"] == 3
    assert "Top-1 is 0.417 on them, and 0.250 on the rest" in results["notes"][0]


def test_typed_formulas_show_the_baselines_evidence():
    assert "BaTiO3 from BaCO3 + TiO2" in cli("predict CaTiO3 --data data").stdout
    row = json.loads(cli("predict CaTiO3 --data data --json").stdout)
    assert 0 < row["suggestions"][0]["probability"] <= 1
