"""Against `transformers serve` on loopback, with a real model."""

import os
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

from synreason.rlef.generation import Prompt, Sampling
from synreason.rlef.generation.backends.openai import OpenAIBackend, ServerError
from synreason.rlef.generation.backends.transformers import TransformersBackend

pytest.importorskip("transformers")

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def base_url(tmp_path_factory):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    environment = os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as server,
    ):
        try:
            deadline = time.monotonic() + 600
            while not answers(f"http://127.0.0.1:{port}/health"):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def answers(url):
    try:
        return urllib.request.urlopen(url).status == 200
    except OSError:
        return False


@pytest.fixture(autouse=True)
def no_real_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def test_the_server_and_our_own_batches_give_the_same_replies(base_url):
    prompt = Prompt(system="Be brief.", user="{target}")
    asked = (
        ["Say yes.", "Describe in detail how BaTiO3 is made."],
        prompt,
        Sampling(temperature=0, max_tokens=12),
    )
    served = dict(OpenAIBackend(model=MODEL, base_url=base_url).generate(*asked))
    assert served == dict(TransformersBackend(model=MODEL, device="cpu").generate(*asked))
    assert [served[index].finish_reason for index in (0, 1)] == ["stop", "length"]


def test_the_servers_own_words_explain_a_refusal(base_url):
    backend = OpenAIBackend(model=MODEL, base_url=base_url, extra_body={"colour": "red"})
    with pytest.raises(ServerError, match=r"HTTP 422.*colour"):
        list(backend.generate(["ZnO"], Prompt(user="{target}"), Sampling(max_tokens=1)))
