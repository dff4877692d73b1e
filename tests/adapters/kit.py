"""What the tests of all adapters share, in the main environment and in the trainers' own."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from synreason import Scorer

DOCS = Path(__file__).parents[2] / "docs"
REFERENCES = [["BaCO3", "TiO2"]]
HIT = '```python\n[["BaCO3", "TiO2"]]\n```'
SECOND = '```python\n[["BaO", "TiO2"], ["BaCO3", "TiO2"]]\n```'
MISS = '```python\n[["BaO", "TiO2"]]\n```'
PROMPT = f"Give precursors for BaTiO3, as in:\n{HIT}"
MESSAGES = [{"role": "user", "content": PROMPT}]
ROW = {"references": REFERENCES, "target": "BaTiO3"}
LABEL = json.dumps(ROW)
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

# GPT-4 wrote no code fences, so only the lenient parser gives its replies a reward above zero.
# The slow checks of `shaped` get a tenth of them.
_SUITES = {
    "cases-paper": {"preset": "paper"},
    "cases-lenient": {"preset": "lenient"},
    "cases-shaped": {"preset": "shaped"},
    "real-paper": {"preset": "paper"},
    "real-lenient": {"preset": "lenient"},
    "real-shaped": {"preset": "shaped", "parser": "lenient"},
}


@dataclass
class Suite:
    """Completions, and the rewards that the library gives them under `config`."""

    config: dict
    rows: list
    rewards: list

    def column(self, name):
        return [row[name] for row in self.rows]

    def where_drafts_are_possible(self):
        """The rewards when neither a template nor a finish reason says that a reply is whole."""
        scorer = Scorer(self.config)
        return [
            scorer.score(row["completion"], row["label"], truncated=None).reward
            for row in self.rows
        ]

    def without_text_after_the_end(self):
        """For a trainer that drops the end-of-text token, and passes no tokens."""
        kept = [i for i, row in enumerate(self.rows) if "<|endoftext|>" not in row["completion"]]
        return Suite(self.config, [self.rows[i] for i in kept], [self.rewards[i] for i in kept])


@pytest.fixture(scope="session", params=_SUITES)
def suite(request):
    config = _SUITES[request.param]
    is_real = request.param.startswith("real")
    folder = request.getfixturevalue("data_dir" if is_real else "cases_dir")
    path = folder / ("synthgpt-gpt4-fold1.jsonl" if is_real else "answers.jsonl")
    scorer = Scorer(config)
    rows, rewards = [], []
    lines = path.read_text("utf-8").splitlines()
    assert len(lines) >= (2109 if is_real else 63)
    for row in map(json.loads, lines[::10] if request.param == "real-shaped" else lines):
        truth = {"references": row["references"], "target": row["target"]}
        reward = scorer.score(row["completion"], **truth).reward
        if config["preset"] in row.get("rank", ()):
            assert reward == 1 / (row["rank"][config["preset"]] or float("inf"))
        rows.append({"completion": row["completion"], "label": json.dumps(truth), **truth})
        rewards.append(reward)
    return Suite(config, rows, rewards)


def write_training_files(folder, rows):
    """trl/train.parquet and verl/train.parquet, as `synreason data` writes them."""
    from synreason.rlef.dataset.examples import Example
    from synreason.rlef.dataset.writing import write_trainer_files
    from synreason.rlef.prompts.prompt import load_prompt

    examples = [Example(row["target"], row["references"], "", (), ()) for row in rows]
    write_trainer_files(folder, "train", examples, load_prompt())


def make_tokenizer(words=(), chat_template=CHAT_TEMPLATE):
    """A byte-level tokenizer with Qwen3's special tokens, and one more token for each word."""
    from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({byte: index for index, byte in enumerate(alphabet)}, []))
    core.normalizer = normalizers.NFC()
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(["<|im_start|>"])
    core.add_tokens(["<think>", "</think>", *words])
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=chat_template,
    )


def tiny_model(tokenizer):
    from transformers import Qwen3Config, Qwen3ForCausalLM, set_seed

    set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "head_dim": 8, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    return Qwen3ForCausalLM(Qwen3Config(vocab_size=len(tokenizer), **sizes, **heads))


def snippets(page, heading):
    """The code blocks of one section of a page in docs/."""
    parts = re.split(r"^##+ (.*)\n", (DOCS / page).read_text("utf-8"), flags=re.MULTILINE)
    section = dict(zip(["", *parts[1::2]], parts[::2], strict=True))[heading]
    return [block[2] for block in re.finditer(r"(?ms)^(```+)\w*\n(.*?)^\1$", section)]


def command_words(command):
    return shlex.split(command.replace("\\\n", " "))


def documented_version(library):
    """The version that the table in docs/trainers.md says is tested."""
    return re.search(rf"(?m)^\| {library} \| (\S+) \|", (DOCS / "trainers.md").read_text("utf-8"))[
        1
    ]


def environment(**variables):
    """The test's own, with this Python's commands first and no proxy for loopback."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "no_proxy": "127.0.0.1"} | variables


@contextmanager
def running_service(folder, *arguments, **variables):
    """Run `synreason serve` on a free loopback port. Yields a client; its log is in `folder`."""
    log = folder / "service.log"
    command = [sys.executable, "-m", "synreason", "serve", *map(str, arguments), "--port", "0"]
    with log.open("w") as file:
        process = subprocess.Popen(
            command, stdout=file, stderr=file, cwd=folder, env=environment(**variables)
        )
    try:
        deadline = time.monotonic() + 120
        while not (
            (url := re.search(r"running on (http://\S+)", text := log.read_text()))
            and "startup complete" in text
        ):
            assert process.poll() is None and time.monotonic() < deadline, text
            time.sleep(0.05)
        with httpx.Client(base_url=url[1], timeout=120, trust_env=False) as client:
            yield client
    finally:
        process.terminate()
        process.wait(30)
