import asyncio
import json
import resource
import socket
import threading
import time
from contextlib import ExitStack, suppress

import httpx
import psutil
import pytest
import uvicorn
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.testclient import TestClient

from synreason import Scorer
from synreason.adapters.service import gate
from synreason.adapters.service.app import create_app
from synreason.adapters.service.connections import ImpatientProtocol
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


def test_large_bodies_wait_unread_for_memory_and_small_ones_do_not(monkeypatch):
    limit, chunk = 2_000_000, 100_000
    held, peaks, sizes = {}, [], []

    async def request(guard, name, chunks):
        held[name] = 0

        async def receive():
            await asyncio.sleep(0)
            held[name] += chunk
            peaks.append(sum(held.values()))
            more = held[name] < chunks * chunk
            return {"type": "http.request", "body": b" " * chunk, "more_body": more}

        await guard({"type": "http", "path": name, "headers": []}, receive, None)
        del held[name]

    async def requests():
        is_free = asyncio.Event()

        async def app(scope, receive, send):
            sizes.append(len((await receive())["body"]))
            if scope["path"] != "small":
                await is_free.wait()

        guard = gate.Gate(app, ServiceSettings(max_body_bytes=limit))
        large = asyncio.gather(*(request(guard, f"large {n}", 20) for n in range(16)))
        # Longer than a client may take: waiting for its turn is not its fault.
        await asyncio.sleep(0.6)
        await asyncio.wait_for(request(guard, "small", 2), 20)
        is_free.set()
        await asyncio.wait_for(large, 20)

    monkeypatch.setattr(gate, "MAX_UPLOAD", 0.5)
    asyncio.run(requests())
    assert sorted(sizes) == [2 * chunk] + [limit] * 16
    assert max(peaks) <= 2 * limit + 17 * 3 * chunk < 16 * limit / 3


def is_hung_up_on(connection, trickle=b""):
    """Within five seconds, while it goes on sending."""
    connection.settimeout(0.05)
    for _ in range(100):
        try:
            connection.sendall(trickle)
            with suppress(TimeoutError):
                if not connection.recv(10_000):
                    return True
        except ConnectionError:
            return True
    return False


@pytest.fixture
def impatient(monkeypatch):
    """The address of a service that waits 0.3 s for headers."""
    monkeypatch.setattr(gate, "MAX_PAUSE", 0.3)
    app = create_app(Scorer(), ServiceSettings())
    app.get("/slow")(lambda: time.sleep(0.6))
    options = {"http": ImpatientProtocol, "timeout_keep_alive": 120, "log_config": None}
    server = uvicorn.Server(uvicorn.Config(app, **options))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize(
    ("start", "trickle"),
    [
        (b"", b""),
        (HALF_A_REQUEST[:30], b""),
        (HALF_A_REQUEST[:30], b"x"),
        # The next request on a connection, and the rest of a body that was refused.
        (b"GET /health HTTP/1.1\r\nHost: x\r\n\r\n", b"G"),
        (HALF_A_REQUEST.replace(b"100", b"99999999"), b" "),
    ],
    ids=range(5),
)
def test_headers_that_stall_or_trickle_are_timed_out(impatient, start, trickle):
    with socket.create_connection(impatient) as connection:
        connection.sendall(start)
        assert is_hung_up_on(connection, trickle)


def test_a_slow_answer_and_an_idle_connection_are_not_timed_out(impatient):
    with socket.create_connection(impatient, timeout=20) as connection:
        connection.sendall(b"HEAD /health HTTP/1.1\r\nHost: x\r\n\r\n")
        assert connection.recv(10_000).endswith(b"\r\n\r\n")
        time.sleep(0.6)
        connection.sendall(b"GET /slow HTTP/1.1\r\nHost: x\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 200"


def test_more_stalled_clients_than_open_files_stop_nobody(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (512, 512))"
    (tmp_path / "sitecustomize.py").write_text(limit)
    with running_service(tmp_path, PYTHONPATH=str(tmp_path)) as live, ExitStack() as stack:
        assert live.get("/health").is_success
        assert command_of(live).rlimit(resource.RLIMIT_NOFILE) == (512, 512)
        address = ("127.0.0.1", live.base_url.port)
        clients = []
        for start in [HALF_A_REQUEST[:30], HALF_A_REQUEST] * 280:
            clients.append(stack.enter_context(socket.create_connection(address)))
            clients[-1].sendall(start)
            time.sleep(0.001)
        # Sooner than any of them is timed out.
        assert live.get("/health", timeout=20).is_success
        assert live.post("/score", json=SAMPLE, timeout=20).json()["reward"] == 1
        assert is_hung_up_on(clients[0]) and is_hung_up_on(clients[1])
    assert "Traceback" not in (tmp_path / "service.log").read_text()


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
