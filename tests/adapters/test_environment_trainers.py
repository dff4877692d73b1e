"""Episodes inside TRL's GRPOTrainer and verl's agent loop, set up as docs/environment.md says."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import datasets
import pytest
from transformers import Qwen3ForCausalLM
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen3_chat_template
from verl import DataProto
from verl.experimental.agent_loop.agent_loop import AgentLoopWorker
from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn
from verl.workers.rollout.replica import TokenOutput

from synreason import ConfigError, PluginError
from synreason.adapters.environment import TOOLS, SynthesisEnv, episode
from synreason.adapters.trl import make_reward

from . import episodes
from .episodes import ANSWER, CALLS, REWARD, as_hermes
from .kit import HIT, command_words, make_tokenizer, snippets, tiny_model
from .verl_rollouts import make_config

SUCCESS = as_hermes("run_experiment", {"precursors": ["BaCO3", "TiO2"]})
# Each rollout's turns, and its reward.
SCRIPTS = [
    ([*(as_hermes(name, arguments) for name, arguments, _ in CALLS), ANSWER], REWARD),
    ([HIT], 0.8),
    ([SUCCESS, "Done."], 0.8),
    ([as_hermes("get_reward", {}), f"<think>{HIT}"], 0),
]


@pytest.fixture
def tokenizer(tmp_path, monkeypatch):
    """With a token for each turn, beside the data and a tiny model in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    episodes.write_training_data("data")
    turns = [turn for script, _ in SCRIPTS for turn in script]
    tokenizer = make_tokenizer(turns, qwen3_chat_template)
    for part in (tokenizer, tiny_model(tokenizer)):
        part.save_pretrained("tokenizer")
    return tokenizer


@pytest.fixture
def broken_replay(monkeypatch):
    def replay(*_):
        raise PluginError("broken")

    monkeypatch.setattr(episode, "replay", replay)


def next_turn(text, first):
    """Of the script that the text has begun, or else of the `first`-th."""
    turns = text.split("<|im_start|>assistant\n")[1:-1]
    begun = (script for script, _ in SCRIPTS if turns and turns[0].startswith(script[0]))
    return next(begun, SCRIPTS[first % len(SCRIPTS)][0])[len(turns)]


def assert_all_was_told(text):
    replies = text.split("<tool_response>")[1:]
    assert all(told in reply for (_, _, told), reply in zip(CALLS, replies, strict=True))


@pytest.fixture
def seen(tokenizer, monkeypatch):
    """Makes the model follow the scripts, and collects each text that it goes on from."""
    texts, generate = [], Qwen3ForCausalLM.generate

    def allowed(rollout, ids):
        if not (text := tokenizer.decode(ids)).endswith("assistant\n"):
            return [tokenizer.eos_token_id]
        texts.append(text)
        return tokenizer.convert_tokens_to_ids([next_turn(text, rollout)])

    monkeypatch.setattr(
        Qwen3ForCausalLM,
        "generate",
        lambda *given, **named: generate(*given, **named, prefix_allowed_tokens_fn=allowed),
    )
    return texts


def grpo_config(**options):
    size = {"per_device_train_batch_size": len(SCRIPTS), "num_generations": len(SCRIPTS)}
    on_cpu = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False}
    quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True, "logging_steps": 1}
    return GRPOConfig(".", max_completion_length=1500, **size, **on_cpu, **quiet, **options)


def test_the_first_example(tokenizer):
    exec(snippets("environment.md", "")[0], {})


def test_trl_trains_on_the_episodes(seen):
    names = {"model": "tokenizer", "args": grpo_config(max_steps=2)}
    exec(snippets("environment.md", "TRL")[0], names)

    trainer, rewards = names["trainer"], [reward for _, reward in SCRIPTS]
    assert [env.get_reward() for env in trainer.environments] == pytest.approx(rewards)
    # The second step has the first one's environments again.
    for log in trainer.state.log_history[:2]:
        assert log["reward"] == pytest.approx(sum(rewards) / 4) and log["grad_norm"] > 0
        assert log["synreason/calls_run_experiment"] == 5 / 4
    assert_all_was_told(max(seen, key=lambda text: text.count("<tool_response>")))
    assert all(f'"name": "{name}"' in seen[0] for name in TOOLS)


def trainer_with(tools, *others, **options):
    return GRPOTrainer(
        "tokenizer",
        environment_factory=partial(SynthesisEnv, "data", tools=tools),
        reward_funcs=list(others),
        args=grpo_config(max_steps=1, **options),
        train_dataset=datasets.Dataset.from_parquet("data/trl/train.parquet"),
    )


@pytest.mark.parametrize("tools", [["verify"], []])
def test_trl_shows_only_the_tools_that_are_on_and_keeps_other_rewards(seen, tools):
    def one(completions, **_):
        return [1.0] * len(completions)

    trainer = trainer_with(tools, one, reward_weights=[2], max_tool_calling_iterations=0)
    trainer.train()
    assert [name for name in TOOLS if name in seen[0]] == tools
    # Only the script that answers at once is rewarded.
    assert trainer.state.log_history[0]["reward"] == pytest.approx(2 + 1 / 4)


def test_a_reward_that_is_blind_to_experiments_is_refused(seen):
    with pytest.raises(ConfigError, match="Leave it out"):
        trainer_with(["run_experiment"], make_reward()).train()


def test_a_subclass_and_other_rewards_see_the_final_answer_too(seen):
    class Doubled(SynthesisEnv):
        def get_reward(self):
            return 2 * super().get_reward()

    def again(environments, **_):
        return [env.get_reward() for env in environments]

    trainer = GRPOTrainer(
        "tokenizer",
        environment_factory=lambda: Doubled("data", "lab"),
        reward_funcs=again,
        args=grpo_config(max_steps=1),
        train_dataset=datasets.Dataset.from_parquet("data/trl/train.parquet"),
    )
    trainer.train()
    mean = sum(reward for _, reward in SCRIPTS) / len(SCRIPTS)
    assert trainer.state.log_history[0]["reward"] == pytest.approx(4 * mean)


def test_trl_gets_no_reward_where_it_hides_the_answer(tokenizer):
    """As its asynchronous trainer does, which asks from a pool of threads."""
    trainer = trainer_with(["run_experiment"])
    (env,) = trainer._environment_pool[None]
    env.reset(**episodes.ROW)
    with ThreadPoolExecutor() as pool, pytest.raises(ConfigError, match="hides"):
        pool.submit(env.get_reward).result()
    assert env.get_reward(HIT) == 1


def test_trl_never_trains_on_a_fault_of_ours(seen, broken_replay):
    with pytest.raises(PluginError, match="broken"):
        trainer_with(["run_experiment"]).train()


def roll_out_in_verl(tokenizer):
    """Through verl's own worker, with scripts in place of its server."""
    options, command = snippets("environment.md", "verl")
    Path("environment.yaml").write_text(options)
    settings = [word for word in command_words(command) if "=" in word]
    settings += ["data.max_prompt_length=5000", "data.max_response_length=1500"]
    settings += ["actor_rollout_ref.rollout.name=vllm", "data.train_files=data/verl/train.parquet"]
    config = make_config(Path.cwd(), settings)
    row = RLHFDataset(config.data.train_files, tokenizer, config.data)[0]
    batch = DataProto.from_single_dict(collate_fn([row] * len(SCRIPTS)))
    begun = {}

    class Server:
        async def generate(self, request_id, prompt_ids, **_):
            first = begun.setdefault(request_id, len(begun))
            turn = next_turn(tokenizer.decode(prompt_ids), first) + tokenizer.eos_token
            return TokenOutput(token_ids=tokenizer.encode(turn))

    async def run():
        return await AgentLoopWorker(config, Server()).generate_sequences(batch)

    return asyncio.run(run())


def test_verl_rolls_out_the_episodes(tokenizer):
    output = roll_out_in_verl(tokenizer)
    rewards = output.batch["rm_scores"].sum(dim=1).tolist()
    assert sorted(rewards) == pytest.approx(sorted(reward for _, reward in SCRIPTS))
    place = int(output.non_tensor_batch["calls_verify"].argmax())
    assert rewards[place] == pytest.approx(REWARD)
    assert_all_was_told(tokenizer.decode(output.batch["responses"][place]))
    prompt = tokenizer.decode(output.batch["prompts"][place])
    assert all(f'"name": "{name}"' in prompt for name in TOOLS)
    # A turn is a token and its end, and the tools' replies are masked.
    assert output.batch["response_mask"][place].sum() == 2 * (len(CALLS) + 1)


def test_verl_never_trains_on_a_fault_of_ours(tokenizer, broken_replay):
    with pytest.raises(PluginError, match="broken"):
        roll_out_in_verl(tokenizer)
