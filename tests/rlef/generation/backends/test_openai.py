"""Against a server of our own, which fails in every way that we can think of."""

import json
import os
import random
import subprocess
import sys
import threading
import time

import pytest

from synreason import ConfigError
from synreason.rlef import evaluate, predict
from synreason.rlef.dataset.examples import Example
from synreason.rlef.generation import Prompt, Reply, Sampling
from synreason.rlef.generation.backends.openai import OpenAIBackend, ServerError
from synreason.rlef.generation.run import generate_file, read_record

PROMPT = Prompt(user="{target}", thinking=False)
KEY = "made-up-key-1234"


@pytest.fixture(autouse=True)
def no_real_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def completion(message, finish_reason="stop", **more):
    choice = {"message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return 200, json.dumps({"choices": [choice], **more}).encode()


def target_of(request):
    return json.loads(request.body)["messages"][-1]["content"]


def echo(request):
    return completion({"content": target_of(request)})


def backend_for(url, **options):
    return OpenAIBackend(**{"model": "m", "base_url": f"{url}/v1", "backoff": 0, **options})


def ask(url, targets=("ZnO",), **options):
    return dict(backend_for(url, **options).generate(targets, PROMPT, Sampling()))


@pytest.fixture
def scripted(loopback_server):
    def start(*replies):
        waiting = iter(replies)
        return loopback_server(lambda request: next(waiting))

    return start


def test_the_request(loopback_server, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    seen = []
    url = loopback_server(lambda request: seen.append(request) or echo(request))
    ask(url, api_key_env="MY_KEY", extra_body={"top_p": 0.9, "seed": None})
    ask(url)
    assert seen[0].path == "/v1/chat/completions"
    assert [request.headers["Authorization"] for request in seen] == [f"Bearer {KEY}", None]
    assert json.loads(seen[0].body) == {
        "model": "m",
        "messages": [{"role": "user", "content": "ZnO"}],
        "temperature": 0.2,
        "max_tokens": 2048,
        "top_p": 0.9,
        "chat_template_kwargs": {"enable_thinking": False},
    }


@pytest.mark.parametrize(
    ("message", "finish_reason", "text"),
    [
        ({"content": "A", "reasoning": "R"}, "stop", "<think>R</think>A"),
        (
            {"content": "A", "reasoning": None, "reasoning_content": "R"},
            "stop",
            "<think>R</think>A",
        ),
        ({"content": None, "reasoning": "R"}, "length", "<think>R</think>"),
        ({"content": None}, "content_filter", ""),
        ({"content": [{"type": "text", "text": "A"}]}, "stop", "A"),
    ],
)
def test_shapes_of_reply(scripted, message, finish_reason, text):
    usage = {"prompt_tokens": 3, "completion_tokens": 5}
    url = scripted(completion(message, finish_reason, usage=usage))
    assert ask(url) == {0: Reply(text, finish_reason, 3, 5)}


def test_passing_faults_are_retried(scripted):
    faults = [
        (429, b"slow down"),
        (425, b"too early"),
        (500, b"oops"),
        None,
        (200, b'{"choices"', {"Content-Length": 99}),
        (200, b"<html>a proxy's page</html>"),
        (200, b'{"choices": []}'),
        (200, b'{"choices": [{"message": null}]}'),
        completion({"content": 7}),
        completion({"content": "half"}, "abort"),
    ]
    url = scripted(*faults, completion({"content": "A"}, usage=None))
    assert ask(url, retries=len(faults)) == {0: Reply("A")}


def test_pauses_double_and_heed_the_server_up_to_a_minute(scripted, monkeypatch):
    pauses = []

    asked_to_wait = [(429, b"", {"Retry-After": seconds}) for seconds in (30, 9999, "Friday")]
    url = scripted(None, (503, b""), *asked_to_wait, (503, b"still down"))
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setattr(random, "uniform", min)
    with pytest.raises(ServerError, match="failed on try 6: HTTP 503: still down"):
        ask(url, backoff=1)
    assert pauses == [1, 2, 30, 60, 16]


def test_a_page_that_is_no_completion_is_quoted(scripted):
    with pytest.raises(ServerError, match="try 1: not a chat completion: <html>"):
        ask(scripted((200, b"<html>")), retries=0)


@pytest.mark.parametrize("own", [None, "", KEY])
def test_the_environments_settings_for_openai_stay_at_home(loopback_server, monkeypatch, own):
    seen, elsewhere = [], []
    monkeypatch.setenv("OPENAI_BASE_URL", loopback_server(elsewhere.append))
    for name in ("ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: private\nX-Team: private")
    if own is not None:
        monkeypatch.setenv("OPENAI_API_KEY", "private")
        monkeypatch.setenv("MY_KEY", own)
    url = loopback_server(lambda request: seen.append(request) or echo(request))
    ask(url, **({} if own is None else {"api_key_env": "MY_KEY"}))
    assert "private" not in str(seen[0].headers)
    assert (seen[0].headers["Authorization"], elsewhere) == (f"Bearer {own}" if own else None, [])


def test_a_redirect_is_not_followed(loopback_server, scripted):
    elsewhere = []
    with pytest.raises(ServerError, match="HTTP 307"):
        ask(scripted((307, b"", {"Location": loopback_server(elsewhere.append)})))
    assert not elsewhere


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks4", "socks"])
def test_a_proxy_that_cannot_be_used(scripted, monkeypatch, tmp_path, scheme):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setitem(sys.modules, "socksio", None)
    url = scripted()
    monkeypatch.setenv("ALL_PROXY", url.replace("http://", f"{scheme}://{KEY}:{KEY}@"))
    with pytest.raises(ConfigError, match="unset the proxy in ALL_PROXY") as raised:
        predict("ZnO", model="m", base_url=url, out=tmp_path / "run.jsonl")
    assert KEY not in str(raised.value)
    assert not list(tmp_path.iterdir())


def test_after_a_failure_a_reply_on_its_way_is_kept_and_nothing_is_retried(loopback_server):
    all_three, asked = threading.Barrier(3, timeout=20), []

    def answer(request):
        asked.append(target := target_of(request))
        all_three.wait()
        time.sleep(0 if target == "MgO" else 0.5)
        return {"MgO": (400, b"no"), "CaO": (503, b"")}.get(target) or echo(request)

    backend = backend_for(loopback_server(answer), concurrency=3)
    replies = backend.generate(["ZnO", "MgO", "CaO", "NiO"], PROMPT, Sampling())
    assert next(replies) == (0, Reply("ZnO"))
    with pytest.raises(ServerError, match="HTTP 400"):
        next(replies)
    assert sorted(asked) == ["CaO", "MgO", "ZnO"]


def test_a_silent_server_times_out(loopback_server):
    finished = threading.Event()
    with pytest.raises(ServerError, match="ReadTimeout"):
        ask(loopback_server(lambda request: finished.wait() and None), timeout=0.05, retries=1)
    finished.set()


def test_requests_overlap_up_to_the_concurrency(loopback_server):
    all_four = threading.Barrier(4, timeout=20)
    room = threading.Semaphore(4)

    def answer(request):
        assert room.acquire(blocking=False)
        all_four.wait()
        room.release()
        return echo(request)

    targets = [f"TiO{n}" for n in range(12)]
    replies = ask(loopback_server(answer), targets, concurrency=4, retries=0)
    assert [replies[index].completion for index in range(12)] == targets


def test_a_refusal_stops_the_run_keeps_its_rows_and_shows_no_key(
    loopback_server, monkeypatch, tmp_path
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    asked = []

    def answer(request):
        asked.append(target_of(request))
        refusal = f"\x1b[2Jbad key {request.headers['Authorization']}".encode()
        return (401, refusal) if asked[-1] == "MgO" else echo(request)

    examples = [Example(target, (), "") for target in ("ZnO", "MgO", "CaO")]
    backend = backend_for(loopback_server(answer), concurrency=1)
    with pytest.raises(ServerError, match=r"HTTP 401: \[2Jbad key Bearer \[key\]"):
        generate_file(tmp_path / "run.jsonl", examples, backend, PROMPT, Sampling())
    assert asked == ["ZnO", "MgO"]
    assert len((tmp_path / "run.jsonl").read_bytes().splitlines()) == 1
    assert not any(KEY in path.read_text() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"base_url": f"http://me:{KEY}@127.0.0.1/v1"}, ""),
        ({"base_url": f"http://127.0.0.1/v1?key={KEY}"}, ""),
        ({"base_url": "127.0.0.1"}, ""),
        ({"api_key_env": KEY}, ""),
        ({}, f"{KEY}\n{KEY}"),
    ],
)
def test_a_misplaced_key_reaches_no_file_or_message(scripted, monkeypatch, tmp_path, options, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    url = scripted()
    if address := options.get("base_url"):
        host = url.removeprefix("http://")
        options = {"base_url": address.replace("127.0.0.1", host)}
    backend = backend_for(url, **options)
    with pytest.raises(ConfigError) as raised:
        generate_file(tmp_path / "run.jsonl", [Example("ZnO", (), "")], backend, PROMPT, Sampling())
    assert KEY not in str(raised.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("stop", "status"), [(9, -9), (2, 130)], ids=["kill", "Ctrl-C"])
def test_a_stopped_command_resumes(loopback_server, tmp_path, stop, status):
    targets = [f"Ti{n}O{2 * n - 1}" for n in range(2, 22)]
    (tmp_path / "targets.csv").write_text("\n".join(["target", *targets]))
    (tmp_path / "prompt.txt").write_text("{target}")
    out = tmp_path / "run.jsonl"
    healthy = threading.Event()
    url = loopback_server(lambda r: (target_of(r) in targets[:7] or healthy.wait()) and echo(r))
    command = [sys.executable, "-m", "synreason", "predict", "--model", "m", "--base-url", url]
    command += ["--targets", "targets.csv", "--prompt", "prompt.txt", "--out", out]

    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (out.exists() and out.read_text().count("\n") == 7):
            time.sleep(0.05)
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == status
    healthy.set()
    subprocess.run([*command, "-o", "concurrency=2"], cwd=tmp_path, check=True)
    rows = list(map(json.loads, out.read_bytes().splitlines()))
    assert sorted(row["target"] for row in rows) == sorted(targets)
    assert all(row["completion"] == row["target"] for row in rows)


def refusing(loopback_server, *refused):
    """A server that refuses as OpenAI's does, one field at a time, and the bodies it accepted."""
    messages = {
        "chat_template_kwargs": "Unrecognized request argument supplied: chat_template_kwargs",
        "max_tokens": "Unsupported parameter: 'max_tokens' is not supported with this model."
        " Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0.2 with this model."
        " Only the default (1) value is supported.",
        "top_p": "Unsupported parameter: 'top_p' is not supported with this model.",
    }
    accepted = []

    def answer(request):
        body = json.loads(request.body)
        for field in refused or messages:
            if field in body:
                error = {"message": messages[field], "type": "invalid_request_error"}
                return 400, json.dumps({"error": error}).encode()
        accepted.append(body)
        return completion({"content": '[["Zn"]]'})

    return {"model": "m", "base_url": loopback_server(answer), "options": {"retries": 0}}, accepted


def test_the_defaults_work_on_openais_chat_models(loopback_server, caplog):
    server, accepted = refusing(loopback_server, "chat_template_kwargs")
    predict(["ZnO"], **server)
    assert (accepted[0]["temperature"], accepted[0]["max_tokens"]) == (0.2, 2048)
    assert "refuses `chat_template_kwargs`" in caplog.text


def test_the_defaults_work_on_reasoning_models_and_say_so(loopback_server, tmp_path, caplog):
    server, accepted = refusing(loopback_server)
    targets = [f"Ti{n}O{2 * n - 1}" for n in range(2, 22)]
    assert len(predict(targets, out=tmp_path / "run.jsonl", max_tokens=99, **server)) == 20
    assert {tuple(body) for body in accepted} == {
        ("model", "messages", "seed", "max_completion_tokens")
    }
    assert accepted[0]["max_completion_tokens"] == 99
    assert caplog.text.count("at the server's own temperature") == 1
    assert "`temperature`" in read_record(tmp_path / "run.jsonl").departures[1]


@pytest.mark.parametrize(
    ("asked", "field"),
    [
        ({"temperature": 0.2}, "temperature"),
        ({"options": {"extra_body": {"temperature": 0.2}}}, "temperature"),
        ({"top_p": 0.9}, "top_p"),
        ({"thinking": False}, "chat_template_kwargs"),
    ],
)
def test_what_was_asked_for_is_never_given_up(loopback_server, asked, field):
    server, accepted = refusing(loopback_server)
    with pytest.raises(ServerError, match=f'HTTP 400.*"{field}": null'):
        predict(["ZnO"], **server | asked)
    assert not accepted


def test_a_bad_value_is_no_refusal_of_its_field(scripted):
    with pytest.raises(ServerError, match="too large"):
        ask(scripted((400, b"'max_tokens' or 'max_completion_tokens' is too large")))


@pytest.mark.parametrize("reasoning", [None, "I should check it."])
def test_a_tool_call_is_kept_and_is_no_answer(scripted, reasoning):
    arguments = json.dumps({"precursors": [["BaCO3", "TiO2"]]})
    call = {"id": "1", "type": "function", "function": {"name": "verify", "arguments": arguments}}
    message = {"content": None, "reasoning": reasoning, "tool_calls": [call]}
    (reply,) = ask(scripted(completion(message, "tool_calls"))).values()
    assert reply.finish_reason == "tool_calls"
    assert json.loads(reply.completion.split("tool_call>")[1].removesuffix("</")) == call
    row = {"target": "BaTiO3", "references": [["BaCO3", "TiO2"]], **vars(reply)}
    (run,) = evaluate([row], resamples=10).results()["runs"]
    assert (run["matched"], run["misses"]["no_answer"]) == (0, 1)


@pytest.mark.parametrize(
    "asked",
    [
        {"samples_per_target": 3},
        {"options": {"extra_body": {"n": 3}}},
        {"samples_per_target": 3, "options": {"extra_body": {"seed": 5}}},
    ],
)
def test_each_sample_is_a_request_with_its_own_seed(loopback_server, asked):
    server, accepted = refusing(loopback_server, "top_p")
    assert [each.sample for each in predict(["ZnO"], **server | asked)] == [0, 1, 2]
    assert len({body["seed"] for body in accepted}) == 3
    assert not any("n" in body for body in accepted)


@pytest.mark.parametrize(("n", "samples"), [(3, 2), ("3", None), (0, None)])
def test_an_n_that_cannot_be_honoured(loopback_server, n, samples):
    server, _ = refusing(loopback_server)
    with pytest.raises(ConfigError, match="samples a target"):
        predict("ZnO", samples_per_target=samples, **server | {"options": {"extra_body": {"n": n}}})
