import json
import random
from pathlib import Path

import pytest

from synreason import InputError, Scorer
from synreason.files.row_writing import write_rows
from synreason.rlef.audit.rollouts import audit_rollouts
from synreason.rlef.audit.signal import RolloutReward, Signal
from synreason.rlef.prompts.prompt import load_prompt

VERSION_1 = Path(__file__).with_name("version_1")
ROW = {"target": "BaTiO3", "references": [["BaCO3", "TiO2"]]}
HIT, NEAR = [["BaCO3", "TiO2"]], [["BaO", "TiO2"]]
DUMPED = {"input": "Make BaTiO3.", "gts": json.dumps(HIT), "step": 1}


def ours(*answers, **columns):
    return [ROW | {"completion": f"```python\n{sets}\n```"} | columns for sets in answers]


def audit(folder, *files, preset="paper", **options):
    for number, rows in enumerate(files):
        write_rows(folder / f"{number}.jsonl", rows)
    return audit_rollouts([str(folder)], Scorer(preset), **options)


def test_the_report_of_version_1_is_still_written():
    report = audit_rollouts([str(VERSION_1 / "rollouts.jsonl")], Scorer())
    stored = json.loads((VERSION_1 / "report.json").read_text())
    assert report | {"fingerprint": ""} == stored
    assert stored["rescored"]["no_signal"] == 0.75


def test_shaping_gives_misses_a_signal():
    signal = audit_rollouts([str(VERSION_1 / "rollouts.jsonl")], Scorer("shaped"))["rescored"]
    assert (signal["no_signal"], signal["no_signal_all_hit"]) == (0.25, 0.25)
    assert signal["faint_signal"] == 0.25
    deciders = {label for label, term in signal["terms"].items() if term["decides_groups"]}
    assert deciders == {"reciprocal_rank", "near_miss", "format"}


def test_weighted_leads_decide_and_unweighted_ones_only_alone():
    group = [
        RolloutReward(3, {"a": 2, "b": 1}),
        RolloutReward(1, {"a": 0, "b": 1}),
        RolloutReward(0, {"a": 0, "b": 0}),
    ]
    shares = {}
    for weighted in (True, False):
        signal = Signal(weighted)
        signal.add(group)
        shares[weighted] = [tuple(term.values()) for term in signal.results()["terms"].values()]
    assert shares == {True: [(1, 2 / 3, 1), (0, 1 / 3, 1)], False: [(0, 1 / 3, 1), (0, 1 / 3, 1)]}


def test_a_large_group_counts_repeats_exactly_and_samples_the_rest(monkeypatch):
    def share(group):
        signal = Signal(weighted=True)
        signal.add(group)
        return signal.results()["terms"]["a"]["decides_pairs"]

    group = [
        RolloutReward(3, {"a": 2, "b": 1}),
        RolloutReward(1, {"a": 0, "b": 1}),
        RolloutReward(0, {"a": 0, "b": 0}),
    ]
    assert share(group * 5000) == 2 / 3
    chance = random.Random(0)
    terms = [{"a": chance.random(), "b": chance.random() / 2} for _ in range(700)]
    group = [RolloutReward(sum(each.values()), each) for each in terms]
    sampled = share(group)
    monkeypatch.setattr("synreason.rlef.audit.signal.MAX_COMPARED", 700)
    assert sampled == pytest.approx(share(group), abs=0.02)


def test_runs_are_pooled_by_target(tmp_path):
    report = audit(tmp_path, ours(HIT) + ours(HIT, target="Ba2TiO4"), ours(NEAR))
    assert (report["rescored"]["groups"], report["rescored"]["no_signal"]) == (1, 0)
    assert "1 rollouts are alone" in report["notes"][0]


def test_steps_and_a_group_size_part_groups(tmp_path):
    rows = ours(HIT, HIT, HIT, NEAR, step=1) + ours(NEAR, NEAR, step=2)
    assert audit(tmp_path, rows)["rescored"]["no_signal"] == 1 / 2
    assert audit(tmp_path, rows, group_size=2)["rescored"]["no_signal"] == 2 / 3


def test_only_the_last_turn_of_a_rollout_counts(tmp_path):
    turns = {"p_0_0": "Let me see.", "p_0_1": ours(HIT)[0]["completion"]}
    turns["p_1_0"] = turns["p_0_1"]
    report = audit(
        tmp_path, [DUMPED | {"uid": u, "output": t, "score": 1} for u, t in turns.items()]
    )
    assert (report["rollouts"], report["rescored"]["no_signal"]) == (2, 1)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"gts": "42"}, "line 1: "),
        ({"gts": None}, "name the dataset with --data"),
        ({"input": "Make BaTiO3 or SrTiO3."}, "could be any of"),
        ({"input": "Make barium titanate."}, "holds no formula"),
    ],
)
def test_what_cannot_be_scored_again_keeps_its_logged_signal(columns, cause, tmp_path):
    rows = [DUMPED | {"output": "", "score": score} | columns for score in (0, 1)]
    report = audit(tmp_path, rows, preset="shaped")
    assert (report["logged"]["no_signal"], report["rescored"]) == (0, None)
    assert cause in report["notes"][0]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (ours(HIT), "no prompt has two rollouts"),
        (ours(HIT) + ours(HIT, references=[["Xx"]]), "line 2: reference 1"),
        ([{"completion": "x"}], "line 1: .* neither a target nor a prompt"),
        ([DUMPED | {"output": "", "score": "high"}], "line 1: score should be a finite number"),
        ([{"completion": "x", "advantage": 0}], "line 1: the row has no prompt"),
        ([{"text": "x"}], "'completion' or 'output'"),
    ],
)
def test_bad_files(rows, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        audit(tmp_path, rows)


def test_a_lone_prompt_is_told_from_our_worked_example(tmp_path):
    prompt = load_prompt().messages("SrTiO3")[-1]["content"]
    answers = ('```python\n[["SrO", "TiO2"]]\n```', '```python\n[["BaO", "TiO2"]]\n```')
    rows = [DUMPED | {"input": prompt, "output": text, "score": 0} for text in answers]
    write_rows(tmp_path / "1.jsonl", rows)
    report = audit_rollouts([str(tmp_path)], Scorer(terms=["coverage"]))
    assert report["rescored"]["no_signal"] == 0


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        audit(tmp_path)
