import json
import shlex
import shutil

import pytest
from click.testing import CliRunner

from synreason import Scorer
from synreason.cli.main import main
from synreason.files.row_writing import write_rows

from ..adapters.kit import CHAT_TEMPLATE, LABEL, MESSAGES, REFERENCES, make_tokenizer, snippets

PROMPT = [{"role": "user", "content": "BaTiO3?"}]
TRL = {"prompt": PROMPT, "references": REFERENCES, "target": "BaTiO3"}
VERL = {
    "data_source": "synreason",
    "prompt": PROMPT,
    "reward_model": {"ground_truth": json.dumps(REFERENCES)},
    "extra_info": {"target": "BaTiO3"},
}


@pytest.fixture
def preflight(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rows, *options):
        write_rows("train.jsonl", rows)
        command = ["preflight", "train.jsonl", *options]
        return CliRunner().invoke(main, command, catch_exceptions=False)

    return run


def test_the_documented_command_passes_our_files(dataset_dir, tmp_path, monkeypatch):
    shutil.copytree(dataset_dir, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    [command] = snippets("trainers.md", "Check the file first")
    result = CliRunner().invoke(main, shlex.split(command)[1:])
    assert (result.exit_code, result.output.count("all passed")) == (0, 2)
    assert Scorer("shaped").fingerprint in result.output
    for trainer in ("trl", "ms-swift", "verifiers", "openrlhf", "slime"):
        command = ["preflight", "data/trl/validation.parquet", "--trainer", trainer]
        assert CliRunner().invoke(main, command).exit_code == 0


@pytest.mark.parametrize(
    ("good", "change", "message"),
    [
        (TRL, {"references": [["BaCO3", "Xx2"]]}, "Xx2"),
        (TRL, {"references": None}, "no references"),
        (TRL, {"references": '[["BaCO3"'}, "is broken"),
        (TRL, {"target": None}, "target is missing"),
        (TRL, {"target": "Ba1-xSrxTiO3"}, "target: "),
        (TRL, {"prompt": " "}, "prompt is empty"),
        (TRL, {"prompt": [{"text": "BaTiO3?"}]}, "role and content"),
        (VERL, {"prompt": "BaTiO3?"}, "prompt as messages"),
        (VERL, {"data_source": None}, "needs a data_source"),
        (VERL, {"reward_model": {"answer": "BaO"}}, "ground_truth"),
        (VERL, {"extra_info": '{"target": "BaTiO3"}'}, "extra_info must be a mapping"),
        (VERL, {"extra_info": None, "target": "BaTiO3"}, "target is missing"),
        ({"input": "BaTiO3?", "label": LABEL}, {"label": REFERENCES}, "target is missing"),
    ],
)
def test_each_bad_row_is_named(preflight, good, change, message):
    result = preflight([good, good | change, good, good | change], "--preset", "constrained")
    errors = [line for line in result.output.splitlines() if line.startswith("error")]
    assert result.exit_code == 1 and "4 rows checked, 2 failed" in result.output
    assert [error.split(": ")[1] for error in errors] == [f"train.jsonl, line {n}" for n in (2, 4)]
    assert message in errors[0]


@pytest.mark.parametrize(
    ("row", "options", "missing"),
    [
        (TRL, ["--trainer", "verl"], "'data_source', nor 'reward_model'"),
        (VERL, ["--trainer", "trl"], "'references'"),
        (TRL, ["--trainer", "openrlhf"], "'label'"),
        (TRL, ["--target-column", "goal"], "'goal'"),
        ({"references": REFERENCES}, [], "'prompt'"),
    ],
)
def test_a_missing_column(preflight, row, options, missing):
    result = preflight([row], *options)
    assert result.exit_code == 1 and f"has no {missing}" in result.output


def test_other_column_names(preflight):
    row = {"ask": "BaTiO3?", "truth": "BaCO3 + TiO2", "goal": "BaTiO3"}
    options = ["--prompt-column=ask", "--references-column=truth", "--target-column=goal"]
    assert preflight([row], *options, "--preset=constrained").exit_code == 0


def test_other_tasks_can_be_left_out(preflight):
    rows = [VERL, VERL | {"data_source": "sums", "reward_model": {"ground_truth": "42"}}]
    assert preflight(rows).exit_code == 1
    assert "all passed; 1 of other tasks" in preflight(rows, "--data-source=synreason").output
    assert "no row has the data_source ours" in preflight(rows, "--data-source=ours").output


def test_warnings_do_not_fail_the_file(preflight):
    rows = [TRL | {"system": "Ba-O-Ti"}, TRL | {"prompt": MESSAGES}, *[TRL | {"target": ""}] * 2]
    result = preflight(rows, "--trainer=ms-swift", "--json")
    report = json.loads(result.output)
    assert (result.exit_code, report["passed"], report["format_version"]) == (0, True, 1)
    system, target, copied, no_target = report["files"][0]["warnings"]
    assert "line 1: ms-swift takes the column 'system'" in system
    assert "line 1 and 3 more: ms-swift takes the column 'target'" in target
    assert "line 2: the prompt holds a right answer" in copied
    assert "line 3 and 1 more: there is no target" in no_target


def test_ms_swift_keeps_the_target_beside_messages(preflight):
    row = {"messages": PROMPT, "references": REFERENCES, "target": "BaTiO3"}
    result = preflight([row], "--trainer=ms-swift")
    assert result.exit_code == 0 and "1 rows checked, all passed" in result.output
    assert "warning" not in result.output


def test_a_joined_datasets_other_rows_are_left_out_as_trl_leaves_them(preflight):
    rows = [TRL, TRL | {"references": None, "target": None}]
    assert "1 rows checked, all passed; 1 of other tasks" in preflight(rows).output
    assert "no row has references" in preflight(rows[1:]).output


def test_the_models_template_is_read(preflight, tmp_path):
    opens = CHAT_TEMPLATE + "{% if enable_thinking is not false %}<think>\n{% endif %}"
    make_tokenizer(chat_template=opens).save_pretrained(tmp_path / "model")
    result = preflight([TRL], "--model=model")
    assert result.exit_code == 0 and "note: the chat template opens <think>" in result.output
    assert Scorer(require_reasoning_end=True).fingerprint in result.output
    off = preflight([TRL], "--model=model", '--chat-template-kwargs={"enable_thinking": false}')
    assert Scorer().fingerprint in off.output and "note" not in off.output
    assert "give JSON" in preflight([TRL], "--model=model", "--chat-template-kwargs=no").output


def test_a_prompt_that_opens_the_reasoning_is_a_warning(preflight, tmp_path):
    rows = [TRL | {"prompt": "BaTiO3?<think>\n"}]
    assert "line 1: the prompt opens <think>" in preflight(rows).output
    (tmp_path / "reward.toml").write_text("require_reasoning_end = true")
    result = preflight(rows, "--config=reward.toml")
    assert result.exit_code == 0 and "warning" not in result.output


def test_empty_references_are_a_warning_where_the_config_allows_them(preflight):
    result = preflight([TRL | {"references": []}], "--preset=shaped")
    assert result.exit_code == 0 and "references is empty" in result.output


def test_long_lists_are_shortened_except_in_json(preflight):
    rows = [TRL | {"references": []}] * 25
    assert "and 5 more" in preflight(rows).output
    assert len(json.loads(preflight(rows, "--json").output)["files"][0]["problems"]) == 25


def test_a_wrong_option(preflight):
    result = preflight([TRL], "--preset=shape")
    assert result.exit_code == 1 and "Did you mean 'shaped'" in result.output
