"""The reward inside the real verl, set up with the documented options."""

import asyncio
import json
import math
import os
import shlex
import subprocess
import sys

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from verl.experimental.reward_loop import RewardLoopWorker
from verl.trainer.ppo.core_algos import compute_grpo_outcome_advantage

from synreason import Scorer

from . import verl_rollouts
from .kit import HIT, MISS, ROW, SECOND, make_tokenizer, snippets, write_training_files
from .loopback import loopback_only
from .verl_rollouts import make_batch, make_config

OPTIONS = "reward.custom_reward_function.reward_kwargs"


def documented(heading):
    [command] = snippets("trainers.md", heading)
    return [word for word in shlex.split(command) if "=" in word]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    make_tokenizer().save_pretrained(tmp_path / "tokenizer")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    # Or `datasets` reports each load to a server of its makers.
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    return tmp_path


def score_in_worker(config, batch):
    async def run():
        worker = RewardLoopWorker(config)
        results = await worker.compute_score_batch(batch)
        scores = [result["reward_score"] for result in results]
        return results, worker.reward_manager.assemble_rm_scores(batch, scores)

    return asyncio.run(run())


def test_pays_as_the_library(suite, folder):
    suite = suite.without_text_after_the_end()
    write_training_files(folder / "data", suite.rows)
    options = [f"++{OPTIONS}.{key}={value}" for key, value in suite.config.items()]
    # The suite names its own preset, and two are refused.
    wiring = [word for word in documented("verl") if OPTIONS not in word]
    config = make_config(folder, [*wiring, *options, f"++{OPTIONS}.tokenizer=tokenizer"])
    batch = make_batch(config, [[text] for text in suite.column("completion")])
    results, _ = score_in_worker(config, batch)
    assert [result["reward_score"] for result in results] == suite.rewards


@pytest.mark.parametrize("group", [[HIT, ""], [HIT, SECOND, MISS, ""]])
def test_advantages_are_the_papers_up_to_the_std_factor(group, folder):
    write_training_files(folder / "data", [ROW, ROW | {"references": [["BaO", "TiO2"]]}])
    config = make_config(folder, documented("verl"))
    batch = make_batch(config, [group, group])
    _, rewards = score_in_worker(config, batch)
    advantages, _ = compute_grpo_outcome_advantage(
        rewards, batch.batch["response_mask"], batch.non_tensor_batch["index"]
    )
    paid = {HIT: (1, 0), SECOND: (0.5, 1), MISS: (0, 1), "": (0, 0)}
    expected = np.array([paid[text] for text in group]).T
    assert rewards.sum(dim=1).tolist() == expected.ravel().tolist()
    paper = (expected.T - expected.mean(axis=1)) / (expected.std(axis=1) + 1e-6)
    # verl divides by the sample's standard deviation, the paper by the population's.
    factor = math.sqrt((len(group) - 1) / len(group))
    assert advantages[:, 0].numpy() == pytest.approx(factor * paper.T.ravel(), abs=1e-5)


def test_mixed_tasks(folder):
    write_training_files(folder / "data", [ROW] * 3)
    rows = pq.read_table("data/verl/train.parquet").to_pylist()
    rows[1]["data_source"] = "my_lab"
    rows[2] |= {"data_source": "sums", "reward_model": {"style": "rule", "ground_truth": "42"}}
    pq.write_table(pa.Table.from_pylist(rows), "data/verl/train.parquet")
    (folder / "my_rewards.py").write_text(
        "def compute_score(data_source, solution_str, ground_truth, extra_info):\n"
        "    return 7 * (solution_str == ground_truth)\n"
    )
    config = make_config(folder, documented("verl") + documented("Mixing tasks"))
    results, _ = score_in_worker(config, make_batch(config, [[HIT], [SECOND], ["42"]]))
    assert [result["reward_score"] for result in results] == [1, 0.5, 7]
    assert len({tuple(result["reward_extra_info"]) for result in results}) == 1


def test_reward_loop_under_ray(folder, cases_dir, data_dir):
    files = (cases_dir / "answers.jsonl", data_dir / "synthgpt-gpt4-fold1.jsonl")
    rows = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    # verl drops this token unseen. Its generation stops there, so no text can follow it.
    rows = [row for row in rows if "<|endoftext|>" not in row["completion"]]
    rows.append(ROW | {"completion": ""})
    write_training_files(folder / "data", rows)
    (folder / "responses.json").write_text(json.dumps([[row["completion"]] for row in rows]))
    # Without this file Ray asks cloud metadata addresses, even with its usage statistics off.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(folder),
        "HF_HOME": str(folder / "cache"),
        "HF_HUB_OFFLINE": "1",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "WANDB_MODE": "disabled",
    }
    command = [*loopback_only(), sys.executable, "-P", verl_rollouts.__file__, *documented("verl")]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stderr[-4000:]

    result = json.loads((folder / "result.json").read_text())
    scorer = Scorer("lenient")
    # Without a tokenizer, nothing says that a reply is whole.
    scores = [scorer.score(row["completion"], row, truncated=None) for row in rows]
    assert result["score"] == [score.reward for score in scores]
    assert result["acc"] == [score.rank == 1 for score in scores]
    assert result["rewards"] == pytest.approx(result["score"], abs=1e-7)
    assert result["rewards"][-1] == 0
    assert result["error"] == "InputError"
    assert f"fingerprint {scorer.fingerprint}" in run.stderr
    assert "verl will drop the rollouts whose reward fails: synreason row 0" in run.stderr
