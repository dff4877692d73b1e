import base64
import json
import os
import shlex
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient

import synreason
from synreason import Scorer
from synreason.adapters.service import workers as service_workers
from synreason.adapters.service.app import create_app
from synreason.adapters.service.settings import ServiceSettings
from synreason.adapters.tools import verify
from synreason.cli.main import main

from .kit import HIT, LABEL, MESSAGES, PROMPT, REFERENCES, environment, running_service, snippets

SAMPLE = {"completion": HIT, "references": REFERENCES}
RECIPE = {"target": "BaTiO3", "precursors": ["BaCO3", "TiO2"]}
JSON = {"Content-Type": "application/json"}
DOCUMENTED_URL = "http://127.0.0.1:8470"


def client_of(scorer=None, **settings):
    return TestClient(create_app(scorer or Scorer(), ServiceSettings(**settings)))


@pytest.fixture(scope="module")
def client():
    with client_of(max_batch=2, max_body_bytes=10_000) as client:
        yield client


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """The service as the documentation starts it, with two workers."""
    command, *_ = snippets("trainers.md", "The HTTP service")
    with running_service(tmp_path_factory.mktemp("service"), *shlex.split(command)[2:]) as client:
        yield client


def test_every_route_pays_as_the_library(suite):
    fields = ("completion", "references", "target")
    samples = [{key: row[key] for key in fields} | {"truncated": False} for row in suite.rows]
    queries = {
        "query": [PROMPT + text for text in suite.column("completion")],
        "prompts": [PROMPT] * len(samples),
        "labels": suite.column("label"),
    }
    with client_of(Scorer(suite.config)) as client:
        scores = client.post("/score/batch", json={"samples": samples}).json()["scores"]
        assert [score["reward"] for score in scores] == suite.rewards
        assert client.post("/openrlhf", json=queries).json()["rewards"] == suite.rewards
        for row, sample, score in zip(suite.rows, samples, scores, strict=True):
            assert client.post("/score", json=sample).json() == score
            body = {"prompt": MESSAGES, "response": row["completion"], "label": row["label"]}
            body["response"] += "<|im_end|>"
            assert client.post("/slime", json=body).json() == score["reward"]


def test_an_empty_response_to_a_prompt_with_the_answer_gets_zero(client):
    body = {"query": [PROMPT], "prompts": [PROMPT], "labels": [REFERENCES]}
    assert client.post("/openrlhf", json=body).json()["rewards"] == [0]
    for response in ("", "<|im_end|>", None):
        body = {"prompt": PROMPT, "response": response, "label": json.loads(LABEL)}
        assert client.post("/slime", json=body).json() == 0
    conversation = [*MESSAGES, {"role": "assistant", "content": ""}]
    assert client.post("/score", json=SAMPLE | {"completion": conversation}).json()["reward"] == 0


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"completion": "\ud800" + HIT}, "matched"),
        ({"completion": None}, "no_answer"),
        ({"completion": "So", "truncated": True}, "truncated"),
        ({"completion": {"content": None, "reasoning": HIT}}, "truncated"),
        ({"references": json.dumps(REFERENCES)}, "matched"),
    ],
)
def test_odd_samples_get_a_score(client, fields, status):
    reply = client.post("/score", content=json.dumps(SAMPLE | fields), headers=JSON)
    assert reply.json()["status"] == status


@pytest.mark.parametrize(
    ("route", "body", "detail"),
    [
        ("/score", {"completion": HIT}, "references: Field required"),
        ("/score", SAMPLE | {"config": "reward.toml"}, "config: Extra inputs"),
        ("/score", SAMPLE | {"preset": "shaped"}, "preset: Extra inputs"),
        ("/score", SAMPLE | {"completion": 7}, "completion"),
        ("/score", SAMPLE | {"completion": [{"content": [7]}]}, "content is text"),
        ("/score", SAMPLE | {"references": [["\ud800"]]}, "the sample"),
        ("/score/batch", {"samples": [SAMPLE, SAMPLE | {"references": []}]}, "samples.1"),
        ("/score/batch", {"samples": [SAMPLE] * 3}, "at most 2 items"),
        ("/score/batch", {"samples": [], "plugins": ["os"]}, "plugins: Extra inputs"),
        ("/openrlhf", {"query": [""] * 3, "prompts": [], "labels": []}, "at most 2 items"),
        ("/openrlhf", {"query": [HIT], "prompts": ["Hi"], "labels": [LABEL]}, "its prompt"),
        ("/slime", {"response": HIT, "label": None}, "label"),
        ("/verify", RECIPE | {"precursors": ["Ti02", "\ud800"]}, "Ti02"),
        ("/verify", RECIPE | {"precursors": [REFERENCES]}, "precursors"),
        ("/verify", RECIPE | {"grams": 1, "moles": 1}, "not both"),
        ("/verify", RECIPE | {"grams": float("nan")}, "above 0"),
        ("/verify", RECIPE | {"volatile": ["Qq"]}, "not an element"),
        ("/verify", RECIPE | {"plugins": ["os"]}, "plugins: Extra inputs"),
    ],
)
def test_a_bad_request_gets_422_with_its_cause(client, route, body, detail, caplog):
    reply = client.post(route, content=json.dumps(body), headers=JSON)
    assert reply.status_code == 422
    assert detail in reply.json()["detail"] and len(reply.content) < 500
    assert detail in caplog.text


def test_a_body_that_is_not_json(client):
    assert "JSON decode error" in client.post("/score", content="{", headers=JSON).json()["detail"]
    assert "Content-Type" in client.post("/score", data={"completion": HIT}).json()["detail"]


def test_a_large_body_gets_413_even_in_chunks(client):
    body = json.dumps(SAMPLE | {"completion": "x" * 10_000}).encode()
    for content in (body, iter([body[:6000], body[6000:]])):
        reply = client.post("/score", content=content, headers=JSON)
        assert (reply.status_code, "--max-body-mb" in reply.text) == (413, True)


def test_a_large_body_is_refused_before_it_is_sent(live):
    with socket.create_connection(("127.0.0.1", live.base_url.port), timeout=60) as connection:
        connection.sendall(b"POST /score HTTP/1.1\r\nHost: x\r\nContent-Length: 33554433\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_plugins_fault_is_500_and_not_a_zero():
    class Broken(synreason.Reward):
        name = "broken"

        def __call__(self, attempt):
            return 1 / 0

    reply = client_of(Scorer(terms=["broken"], plugins=[Broken])).post("/score", json=SAMPLE)
    assert (reply.status_code, "'broken' failed" in reply.text) == (500, True)


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        (b"Bearer sesame", 200),
        (b"bearer sesame", 200),
        (b"Basic " + base64.b64encode(b"anyone:sesame"), 200),
        (b"", 401),
        (b"Bearer sesam", 401),
        (b"Bearer s\xe9same", 401),
        (b"Token sesame", 401),
        (b"Basic sesame", 401),
    ],
)
def test_the_token(authorization, status):
    client, headers = client_of(token="sesame"), {"Authorization": authorization}
    assert client.post("/score", json=SAMPLE, headers=headers).status_code == status
    assert client.get("/openapi.json", headers=headers).status_code == status
    assert client.get("/health", headers=headers).status_code == 200


def test_the_schema_describes_every_route(client):
    schema = client.get("/openapi.json").json()
    routes = {"/health", "/score", "/score/batch", "/openrlhf", "/slime", "/verify"}
    assert set(schema["paths"]) == routes
    assert schema["components"]["schemas"]["Batch"]["properties"]["samples"]["maxItems"] == 2
    assert client.get("/docs").status_code == 404


def test_the_documented_request(live):
    _, request, reply = snippets("trainers.md", "The HTTP service")
    command = request.replace(DOCUMENTED_URL, str(live.base_url).rstrip("/"))
    output = subprocess.check_output(["sh", "-c", command], env=environment())
    assert json.loads(output) == json.loads(reply)


def test_verify_answers_as_the_library_with_the_services_normalizers(client):
    salts = RECIPE | {"precursors": "barium chloride + TiO2", "moles": 2, "volatile": ["Cl"]}
    for recipe, passed in [(RECIPE, True), (salts, True), (RECIPE | {"target": "SrTiO3"}, False)]:
        reply = client.post("/verify", json=recipe).json()
        assert reply == synreason.verify(**recipe).results() and reply["passed"] == passed
    without_names = client_of(Scorer(normalizers=["spelling"]))
    assert without_names.post("/verify", json=salts).status_code == 422


def test_the_documented_verification(live):
    request, tool_reply, _ = snippets("trainers.md", "Verifying")
    command = request.replace(DOCUMENTED_URL, str(live.base_url).rstrip("/"))
    reply = json.loads(subprocess.check_output(["sh", "-c", command], env=environment()))
    assert [each["grams"] for each in reply["reactants"]] == pytest.approx([4.231, 1.712], abs=1e-3)
    assert verify(**RECIPE) == tool_reply.strip()


def test_the_documented_slime_options(live):
    words = shlex.split(snippets("trainers.md", "OpenRLHF and slime")[1])
    options = dict(zip(words[::2], words[1::2], strict=True))
    label = {"label": LABEL}[options["--label-key"]]
    body = {"prompt": PROMPT, "response": HIT + "<|im_end|>", "label": label}
    assert live.post(options["--rm-url"].removeprefix(DOCUMENTED_URL), json=body).json() == 1


def test_workers_answer_many_clients_and_name_their_config(live):
    def rank(place):
        sets = [["BaO"]] * (place - 1) + REFERENCES
        sample = SAMPLE | {"completion": f"```json\n{json.dumps(sets)}\n```"}
        return live.post("/score", json=sample).json()["rank"]

    places = list(range(1, 11)) * 20
    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(rank, places)) == places
    assert live.get("/health").json() == {
        "status": "ok",
        "version": synreason.__version__,
        "config": "paper",
        "fingerprint": Scorer().fingerprint,
    }


@pytest.fixture
def serve(monkeypatch):
    """Runs the command up to where it would listen. Returns its result and uvicorn's options."""
    options = {}
    monkeypatch.setattr(service_workers.uvicorn, "run", lambda _, **given: options.update(given))
    monkeypatch.setattr(os, "environ", {})
    return lambda *words, **env: (CliRunner().invoke(main, ["serve", *words], env=env), options)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example", "0"])
def test_other_addresses_need_a_token_or_the_opt_out(serve, host):
    result, options = serve("--host", host)
    assert (result.exit_code, options) == (1, {})
    assert "SYNREASON_TOKEN" in result.output and "--allow-no-token" in result.output
    assert serve("--host", host, SYNREASON_TOKEN="")[1] == {}
    assert serve("--host", host, "--allow-no-token")[1]["host"] == host


@pytest.mark.parametrize("words", [[], ["--host", "::1"], ["--host", "localhost"]])
def test_loopback_needs_no_token(serve, words):
    result, options = serve(*words)
    assert [options["host"]] == (words[1:] or ["127.0.0.1"])
    assert Scorer().fingerprint in result.output


def test_the_documented_token_reaches_the_workers(request):
    export, command = snippets("trainers.md", "Other machines")[0].splitlines()
    script = f'{export}; printf %s "$SYNREASON_TOKEN"'
    token = subprocess.check_output(["sh", "-c", script], env=environment(), text=True)
    result, _ = request.getfixturevalue("serve")(*shlex.split(command)[2:], SYNREASON_TOKEN=token)
    assert token not in result.output
    worker = TestClient(service_workers.worker_app())
    assert worker.post("/score", json=SAMPLE).status_code == 401
    headers = {"Authorization": f"Bearer {token}"}
    assert worker.post("/score", json=SAMPLE, headers=headers).json()["reward"] == 1
