import asyncio
import json
import socket
import time

import httpx
import psutil
import pytest
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.testclient import TestClient

from synreason import Scorer
from synreason.adapters.service import gate
from synreason.adapters.service.app import create_app
from synreason.adapters.service.settings import ServiceSettings

from .kit import HIT, REFERENCES, running_service

SAMPLE = {"completion": HIT, "references": REFERENCES}
JSON = {"Content-Type": "application/json"}
HALF_A_REQUEST = b"POST /score HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n{"


@pytest.fixture(scope="module")
def client():
    with TestClient(create_app(Scorer(), ServiceSettings(max_body_bytes=1_000_000))) as client:
        yield client


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("value", [0, [], {}, "", "\\", '"'])
def test_too_many_values_are_refused_unparsed(client, value, encoding):
    body = json.dumps({"completion": '"', "references": [value] * 40_000}).encode(encoding)
    reply = client.post("/score", content=body, headers=JSON)
    assert (reply.status_code, "31,250 JSON values" in reply.text) == (422, True)


def test_what_a_text_holds_is_not_counted(client):
    completion = '\\", [{"' * 60_000 + f"</think>{HIT}"
    assert client.post("/score", json=SAMPLE | {"completion": completion}).json()["reward"] == 1


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/score", SAMPLE | {"references": [0] * 20_000}),
        ("/score", SAMPLE | {"references": [[0] * 20_000]}),
        ("/score", SAMPLE | {"completion": [0] * 20_000}),
        ("/score", dict.fromkeys(map(str, range(20_000))) | SAMPLE),
        ("/score/batch", {"samples": [SAMPLE | dict.fromkeys(map(str, range(20_000)))]}),
        ("/slime", {"response": "", "label": [0] * 20_000}),
        ("/verify", {"target": "BaO", "precursors": [0] * 20_000}),
    ],
    ids=range(7),
)
def test_checking_stops_at_the_first_faults(route, body):
    app = create_app(Scorer(), ServiceSettings())
    app.add_exception_handler(RequestValidationError, lambda _, e: JSONResponse(len(e.errors())))
    assert 0 < TestClient(app).post(route, json=body).json() < 10


def test_references_have_a_cap_in_any_form(client):
    sets = [["BaCO3" * 10]] * 5000
    for references in (sets, json.dumps(sets)):
        reply = client.post("/score", json=SAMPLE | {"references": references})
        assert (reply.status_code, "cap of 200,000 characters" in reply.text) == (422, True)
    reply = client.post("/slime", json={"response": "", "label": {"references": sets}})
    assert "cap of 200,000 characters" in reply.text


def test_control_codes_reach_the_log_spelled_out(client, caplog):
    assert client.post("/score", json=SAMPLE | {"\x1b[2J\x9b\nforged": 0}).status_code == 422
    assert r"\x1b[2J\x9b\nforged" in caplog.text


def command_of(client):
    port = client.base_url.port
    children = psutil.Process().children()
    return next(p for p in children if any(c.laddr.port == port for c in p.net_connections()))


@pytest.mark.parametrize(("limit", "pause"), [("MAX_PAUSE", 10), ("MAX_UPLOAD", 0.01)])
def test_a_body_that_stalls_or_trickles_is_timed_out(monkeypatch, limit, pause):
    async def body():
        for _ in range(100):
            yield b" "
            await asyncio.sleep(pause)

    async def post():
        transport = httpx.ASGITransport(create_app(Scorer(), ServiceSettings()))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return await client.post("/score", content=body(), headers=JSON)

    monkeypatch.setattr(gate, limit, 0.1)
    reply = asyncio.run(post())
    assert (reply.status_code, reply.headers["connection"]) == (408, "close")


def test_workers_end_with_a_killed_command_though_a_client_stalls(tmp_path):
    with (
        running_service(tmp_path, "--workers", 2) as live,
        socket.create_connection(("127.0.0.1", live.base_url.port), timeout=20) as connection,
    ):
        connection.sendall(HALF_A_REQUEST)
        assert live.get("/health").is_success
        command = command_of(live)
        workers = command.children()
        command.kill()
        deadline = time.monotonic() + 25
        while any(map(is_alive, workers)) and time.monotonic() < deadline:
            time.sleep(0.1)
        survivors = [each.kill() for each in workers if is_alive(each)]
        assert len(workers) >= 2 and not survivors
        with pytest.raises(httpx.TransportError):
            live.get("/health")
    assert "Traceback" not in (tmp_path / "service.log").read_text()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
