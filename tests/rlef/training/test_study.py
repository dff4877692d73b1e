"""`synreason study`, on the tiny model and on a back end that needs none."""

import json
import operator
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from synreason import ConfigError
from synreason.rlef import evaluate
from synreason.rlef.study.plan import load_study

from ...adapters.kit import environment, snippets
from ...browser import MARKUP, Page

TWO_ARMS = """
[arms.rlef]
recipe = "seconds.toml"

[arms.exported]
from_arm = "rlef"
precision = "bf16"
"""
# Model-written. It lists a target's carbonate second, or first after reasoning at varied length.
PLUGIN = """
import os, re
from typing import ClassVar
from synreason.rlef.generation import Backend, Reply


class Scripted(Backend):
    name: ClassVar[str] = "scripted"
    model: str

    def generate(self, targets, prompt, sampling):
        if self.model == "crashes":
            os._exit(9)
        if self.model != "works":
            raise RuntimeError(self.model)
        for index, target in enumerate(targets):
            a, b, _ = re.findall("[A-Z][a-z]?", target)
            sets = [[f"{a}S", f"{b}O2"], [f"{a}CO3", f"{b}O2"]][:: -1 if prompt.thinking else 1]
            reasoning = f"<think>{'so ' * (index + 1)}</think>" * prompt.thinking
            yield index, Reply(f"{reasoning}\\n```python\\n{sets}\\n```")
"""
SCRIPTED = {
    "plugins": ["scripted.py"],
    "defaults": {"backend": "scripted", "k": 2},
    "arms": {
        "plain": {"model": "works", "thinking": False},
        "crashing": {"model": "crashes"},
        "raising": {"model": MARKUP},
        "thinking": {"from_arm": "plain", "thinking": True},
    },
    "comparisons": [{"arm": "thinking", "against": "plain", "question": MARKUP}],
}


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def states_in(folder):
    return {arm["name"]: arm["state"] for arm in results_in(folder)["arms"]}


def completions(path):
    rows = map(json.loads, path.read_text().splitlines())
    return {row["target"]: row["completion"] for row in rows}


def write_study(folder, **changes):
    (folder / "scripted.py").write_text(PLUGIN)
    (folder / "mine.json").write_text(json.dumps(SCRIPTED | changes))
    return folder / "mine.json"


@pytest.fixture(scope="module")
def scripted(cli, lab_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, cli("study", write_study(folder), "--out", folder / "out", "--data", lab_data)


@pytest.fixture
def copied(scripted, tmp_path):
    """A finished study must also work where it is moved to."""
    return shutil.copytree(scripted[0] / "out", tmp_path / "out")


def test_a_killed_study_resumes_to_the_unbroken_runs_answers(
    cli, seconds, lab_data, finished, tmp_path
):
    shutil.copy(seconds, tmp_path)
    (tmp_path / "two.toml").write_text(TWO_ARMS)
    out = tmp_path / "out"
    arguments = ["study", tmp_path / "two.toml", "--out", out, "--data", lab_data]
    process = psutil.Popen([sys.executable, "-m", "synreason", *arguments], env=environment())
    state = "arms/rlef/run/checkpoints/checkpoint-*/trainer_state.json"
    while not any(out.glob(state)):
        assert process.poll() is None
        time.sleep(0.02)
    children = process.children(recursive=True)
    process.kill()
    process.wait()
    _, alive = psutil.wait_procs(children, timeout=10)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []

    assert cli(*arguments, "--report").exit_code == 0
    assert states_in(out) == {"rlef": "not finished", "exported": "not finished"}
    early = cli(*arguments, "--arm", "exported")
    assert (early.exit_code, "rlef, which must finish first" in early.stderr) == (1, True)

    start = out / "arms/rlef/run/start/model.safetensors"
    written = start.stat().st_mtime_ns
    result = cli(*arguments[:-2])
    assert result.exit_code == 0, result.output
    assert start.stat().st_mtime_ns == written
    assert completions(out / "arms/rlef/answers.jsonl") == completions(finished / "after.jsonl")
    rlef, exported = results_in(out)["arms"]
    assert exported["parameters"] == rlef["parameters"] > 0
    assert exported["weight_bytes"] == pytest.approx(2 * rlef["parameters"], rel=0.1)
    assert "exported less rlef" in result.stdout
    assert (out / "pareto.png").read_bytes().startswith(b"\x89PNG")


def test_a_failed_arm_is_named_and_costs_no_other(scripted):
    folder, result = scripted
    assert result.exit_code == 1
    assert "crashing: predict was killed or crashed" in result.stderr
    assert "raising: RuntimeError" in result.stderr
    assert list(states_in(folder / "out").values()) == ["finished", "failed", "failed", "finished"]


def test_the_figures_are_those_of_evaluate(scripted):
    out = scripted[0] / "out"
    files = {name: out / "arms" / name / "answers.jsonl" for name in ("plain", "thinking")}
    results, targets = results_in(out), len(completions(files["plain"]))
    [pair] = results["comparisons"]
    assert pair["accuracy"] == evaluate(files).difference_results("thinking")["any_recipe"]
    assert (pair["accuracy"]["top_1"]["value"], pair["accuracy"]["mrr"]["value"]) == (1, 0.5)
    words = pair["traces"]["words"]
    assert words["low"] < words["value"] == pytest.approx((targets + 1) / 2)
    groups = results["arms"][-1]["by_length"]
    assert sum(each["answers"] for each in groups) == targets
    assert [each["top_1"] for each in groups] == [1] * 4
    # The baseline may list no more sets than the arms.
    assert results["evaluation"]["k"] == 2


def test_the_page_shows_users_text_as_text(scripted):
    page = Page((scripted[0] / "out/report.html").read_text())
    assert page.text.count(MARKUP) == 2
    assert "script" not in page.tags
    assert all(each.startswith(("#", "data:image/svg")) for each in page.addresses)
    assert "thinking moved up" in page.text


def test_a_mended_arm_runs_alone(cli, scripted, copied, tmp_path):
    arms = SCRIPTED["arms"] | {"crashing": {"model": "works"}}
    result = cli("study", write_study(tmp_path, arms=arms), "--out", copied, "--arm", "crashing")
    assert result.exit_code == 0, result.output
    assert list(states_in(copied).values()) == ["finished", "finished", "failed", "finished"]


def test_answers_are_never_shown_under_settings_that_they_lacked(cli, copied, tmp_path):
    answers = (copied / "arms/plain/answers.jsonl").read_bytes()
    arms = SCRIPTED["arms"] | {"plain": {"model": "works", "thinking": False, "temperature": 1}}
    result = cli("study", write_study(tmp_path, arms=arms), "--out", copied, "--arm", "plain")
    assert (result.exit_code, "temperature was None, is now 1" in result.stderr) == (1, True)
    assert states_in(copied)["plain"] == "failed"
    assert (copied / "arms/plain/answers.jsonl").read_bytes() == answers
    listed = cli("study", write_study(tmp_path), "--out", copied, "--dry-run", "--arm", "plain")
    assert listed.stdout.split()[-1] == "finished"


def test_lost_answers_are_asked_again(cli, copied, tmp_path):
    study, plain = write_study(tmp_path), copied / "arms/plain/answers.jsonl"
    whole = completions(plain)
    plain.write_text("".join(plain.read_text().splitlines(keepends=True)[:5]))
    (copied / "arms/thinking/answers.jsonl").unlink()
    assert cli("study", study, "--out", copied, "--arm", "plain").exit_code == 0
    assert completions(plain) == whole
    assert (states_in(copied)["plain"], states_in(copied)["thinking"]) == (
        "finished",
        "not finished",
    )


def test_a_local_model_is_known_by_its_weights_and_not_its_place(tmp_path):
    def identities(place, weights):
        (folder := tmp_path / place / "mine").mkdir(parents=True)
        (folder / "model.safetensors").write_text(weights)
        arms = {"a": {"model": "mine"}, "b": {"model": "mine", "recipe": "cpu-lm"}}
        arms["c"] = {"model": "x/y", "options": {"adapter": "mine"}}
        study = load_study(write_study(folder.parent, arms=arms, comparisons=[]))
        return [arm.identity() for arm in study.arms.values()]

    first = identities("first", "1")
    assert identities("moved", "1") == first
    assert not any(map(operator.eq, identities("retrained", "2"), first))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"arms": {"a": {"model": "x"}, "a": {"model": "y"}}}', "'a' is given twice"),
        ("a.toml", '[arms.qwen-1.7B]\nmodel = "x"', '"qwen-1.7B" in quotes'),
    ],
)
def test_a_slip_in_the_file_is_named(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(ConfigError, match=cause):
        load_study(tmp_path / name)


def test_the_manuals_study_means_the_same_in_yaml(tmp_path):
    [text] = snippets("study.md", "Your own study")
    (tmp_path / "a.toml").write_text(text)
    arms = "arms:\n  rlef:\n    recipe: cpu-tiny\n    set.grpo.steps: 100\n"
    (tmp_path / "a.yaml").write_text(f"targets: all\ndefaults:\ncomparisons:\n{arms}")
    one, other = (load_study(tmp_path / name).arms["rlef"] for name in ("a.toml", "a.yaml"))
    assert (one.identity(), one.recipe.grpo.steps) == (other.identity(), 100)


@pytest.mark.parametrize("only_report", [[], ["--report"]])
def test_other_targets_are_refused(cli, copied, tmp_path, only_report):
    result = cli("study", write_study(tmp_path, targets=3), "--out", copied, *only_report)
    assert (result.exit_code, "targets was None, is now 3" in result.stderr) == (1, True)


def test_a_runs_report_is_not_overwritten(cli, lab_data, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    result = cli("study", write_study(tmp_path), "--out", tmp_path, "--data", lab_data)
    assert (result.exit_code, (tmp_path / "report.html").read_text()) == (1, "mine")


def test_jobs_that_start_together_share_the_folder(lab_data, tmp_path):
    study = [sys.executable, "-m", "synreason", "study", write_study(tmp_path), "--data", lab_data]
    jobs = [
        subprocess.Popen([*study, "--out", tmp_path / "out", "--arm", arm], env=environment())
        for arm in ("plain", "thinking")
    ]
    assert [job.wait(200) for job in jobs] == [0, 0]
    assert len(results_in(tmp_path / "out")["comparisons"]) == 1


@pytest.mark.parametrize(
    ("arms", "cause"),
    [
        ({"../up": {"model": "m"}}, "a name is up to 60 letters"),
        ({"Baseline": {"model": "m"}}, "the name is taken"),
        ({"a": {"from_arm": "b"}}, "'b' is no arm"),
        ({"a": {"from_arm": "b"}, "b": {"from_arm": "a"}}, "arm a: from_arm leads back"),
        ({"a": {"model": "m", "precision": "fp8"}}, "precision exports a trained model"),
        ({"a": {"model": "m", "thinkng": True}}, "unknown key 'arms.a.thinkng'. Did you mean"),
        ({"a": {"model": "m", "prompt": "shrt"}}, "arm a: prompt 'shrt'"),
        ({"a": {"recipe": "cpu-tiny", "set": {"grpo.stepz": 1}}}, "arm a: .*grpo.stepz"),
        ({"a": {"recipe": "cpu-tiny", "set": {"k": 1}}}, "give k in the arm itself"),
        ({"a": {"model": "m", "set": {"reward": "paper"}}}, "this arm has none"),
    ],
)
def test_a_faulty_arm_is_refused_before_any_runs(arms, cause, tmp_path):
    with pytest.raises(ConfigError, match=cause):
        load_study(write_study(tmp_path, arms=arms, comparisons=[]))


def test_an_arm_may_stand_before_the_one_that_it_comes_from(tmp_path):
    arms = {
        "a": {"from_arm": "b"},
        "b": {"from_arm": "d"},
        "c": {"model": "n"},
        "d": {"model": "m"},
    }
    study = load_study(write_study(tmp_path, arms=arms, comparisons=[]))
    assert [*study.arms] == ["d", "b", "a", "c"] and study.arm("a").model == "m"


def test_an_arm_is_asked_like_the_one_that_it_comes_from(tmp_path):
    first = {"recipe": "cpu-tiny", "k": 4, "temperature": 0.7, "options": {"dtype": "float16"}}
    arms = {"a": first, "b": {"from_arm": "a", "precision": "fp8", "options": {"batch_size": 2}}}
    a, b = load_study(write_study(tmp_path, arms=arms, comparisons=[])).arms.values()
    assert (b.prompt, b.prompt.k, b.settings.temperature, b.recipe) == (a.prompt, 4, 0.7, None)
    assert b.settings.options == {"dtype": "float16", "batch_size": 2}


def test_the_shipped_studies_have_the_papers_arms(cli, tmp_path):
    paper, cpu = load_study("paper"), load_study("cpu")
    trained = [arm.recipe for arm in paper.arms.values() if arm.recipe]
    sizes = "0.6B 1.7B 4B 8B 14B 32B 4B".split()
    assert [each.model for each in trained] == [f"Qwen/Qwen3-{size}" for size in sizes]
    assert [each.reward for each in trained] == ["paper"] * 6 + ["precedent"]
    assert cpu.settings.targets >= 200
    for study in (paper, cpu):
        listed = cli("study", study.name, "--out", tmp_path / "out", "--dry-run").stdout
        assert [line.split()[0] for line in listed.splitlines()[2:]] == list(study.arms)
    assert not (tmp_path / "out").exists()
