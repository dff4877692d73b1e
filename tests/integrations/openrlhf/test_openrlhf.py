"""The reward inside OpenRLHF's real executor, by file and over HTTP, with given responses."""

import asyncio
import re
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import openrlhf
import pyarrow.parquet as pq
import pytest
import torch
from openrlhf.datasets.prompts_dataset import preprocess_data
from openrlhf.trainer.ppo_utils import Experience, make_experience_batch, split_experience_batch
from openrlhf.utils.agent import SingleTurnAgentExecutor

from synreason.files.writing import write_json

from ...adapters.kit import (
    HIT,
    LABEL,
    ROW,
    SECOND,
    command_words,
    documented_version,
    make_tokenizer,
    running_service,
    snippets,
    suite,  # noqa: F401 (a fixture)
    write_training_files,
)

REWARD_FILE, COMMAND = snippets("trainers.md", "OpenRLHF")
WORDS = command_words(COMMAND)
TOKENIZER = make_tokenizer()


def option(name):
    return WORDS[WORDS.index(name) + 1]


def samples_of(folder, rows):
    """Prompts and labels, as OpenRLHF makes them from our file under the documented options."""
    write_training_files(folder / "data", rows)
    keys = {"input_key": option("--data.input_key"), "label_key": option("--data.label_key")}
    return [
        preprocess_data(row, apply_chat_template=TOKENIZER.apply_chat_template, **keys)
        for row in pq.read_table(folder / option("--data.prompt_dataset")).to_pylist()
    ]


def roll_out(endpoint, samples, responses, max_length=10**5):
    executor = SingleTurnAgentExecutor(str(endpoint))
    sampling = SimpleNamespace(max_tokens=100, logprobs=None)

    async def execute(sample, response):
        async def generate(*_, **__):
            ids = TOKENIZER.encode(response + TOKENIZER.eos_token)
            return SimpleNamespace(outputs=[SimpleNamespace(token_ids=ids, finish_reason="stop")])

        engine = SimpleNamespace(generate=generate)
        return await executor.execute(*sample, sampling, max_length, TOKENIZER, engine)

    async def execute_all():
        return [await execute(*pair) for pair in zip(samples, responses, strict=True)]

    return asyncio.run(execute_all())


@pytest.fixture
def reward_file(tmp_path):
    path = tmp_path / option("--reward.remote_url")
    path.write_text(REWARD_FILE)
    return path


def route_of(service):
    _, url = command_words(snippets("trainers.md", "OpenRLHF and slime")[0])
    return url.replace(":8470", f":{service.base_url.port}")


def test_the_table_names_this_version():
    assert documented_version("openrlhf") == version("openrlhf")


def test_the_documented_options_exist():
    # The trainer's module can't be imported without a GPU stack.
    source = Path(openrlhf.__file__).parents[1] / f"{WORDS[2].replace('.', '/')}.py"
    known = set(re.findall(r'add_argument\(\s*"(--[\w.]+)"', source.read_text()))
    assert {word for word in WORDS if word.startswith("--")} <= known


@pytest.mark.parametrize("way", ["file", "http"])
def test_pays_as_the_library(suite, way, tmp_path, reward_file):  # noqa: F811
    samples, responses = samples_of(tmp_path, suite.rows), suite.column("completion")
    if way == "file":
        reward_file.write_text(REWARD_FILE.replace('"paper"', repr(suite.config)))
        outputs = roll_out(reward_file, samples, responses)
    else:
        write_json(tmp_path / "reward.json", suite.config)
        with running_service(tmp_path, "--config", "reward.json") as service:
            outputs = roll_out(route_of(service), samples, responses)
    assert [output["reward"] for output in outputs] == [[reward] for reward in suite.rewards]


@pytest.mark.parametrize("max_length", [10**5, 900], ids=["whole prompt", "shortened prompt"])
def test_the_prompts_answer_is_not_paid(max_length, tmp_path, reward_file):
    [(prompt, label)] = samples_of(tmp_path, [ROW])
    # Decoding composes the accent, so that the query no longer starts with the prompt.
    samples = [(f"Cafe\u0301\n{prompt}", label)] * 2
    outputs = roll_out(reward_file, samples, ["", SECOND], max_length)
    assert '["BaCO3", "TiO2"]' in TOKENIZER.decode(outputs[0]["observation_tokens"])
    assert [output["reward"] for output in outputs] == [[0], [0.5]]


def test_rewards_and_logs_fit_the_replay_buffer(reward_file):
    experiences = []
    for output in roll_out(reward_file, [("BaTiO3?", LABEL)] * 2, [HIT, SECOND]):
        # As the samples generator builds them; it imports vLLM.
        info = {"reward": output["reward"], "score": output["scores"], **output["extra_logs"]}
        experiences.append(
            Experience(
                sequences=torch.tensor([output["observation_tokens"]]),
                rewards=torch.tensor([output["reward"]]),
                info={key: torch.tensor([value]) for key, value in info.items()},
            )
        )
    merged = Experience.concat_experiences(experiences, TOKENIZER.pad_token_id)
    batch = make_experience_batch(split_experience_batch(merged))
    logged = {key: torch.tensor(values).tolist() for key, values in batch.info.items()}
    assert (logged["reward"], logged["synreason_top_1"]) == ([1, 0.5], [1, 0])


def test_the_token_can_go_in_the_url(tmp_path):
    with running_service(tmp_path, SYNREASON_TOKEN="sesame") as service:
        url = route_of(service).replace("//", "//synreason:sesame@")
        [output] = roll_out(url, [("BaTiO3?", LABEL)], [HIT])
        assert service.post("/openrlhf", json={}).status_code == 401
    assert output["reward"] == [1]


def test_a_bad_label_reaches_the_user(reward_file, caplog):
    [output] = roll_out(reward_file, [("BaTiO3?", '[["Xx2"]]')], [HIT])
    assert output["reward"] is None
    assert "Xx2" in caplog.text and "synreason preflight" in caplog.text
