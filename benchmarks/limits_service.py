"""Requests and signals that could tie up `synreason serve`, on loopback. `limits.py` runs this."""

import json
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
from limits_files import MEMORY_CAP

from synreason.adapters.service.gate import MAX_PAUSE
from synreason.adapters.service.workers import GRACE

# The longest that `/health` may take, in seconds.
MAX_WAIT = 2
MILLION = 1_000_000
SAMPLE = {"completion": "", "references": [["BaO"]]}
HALF_A_REQUEST = b"POST /score HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n{"
HALF_A_HEADER = HALF_A_REQUEST[:30]
# The usual limit on open files, here as a hard one, and a few more clients than that.
OPEN_FILES, CROWD = 1024, 1060


def requests():
    zeros, keys = [0] * MILLION, dict.fromkeys(map(str, range(MILLION)), 0)
    yield "a million zeros as references", "/score", SAMPLE | {"references": zeros}
    yield "the same inside a set", "/score", SAMPLE | {"references": [zeros]}
    yield "the same as JSON text", "/score", SAMPLE | {"references": json.dumps(zeros * 10)}
    yield "the same as a completion", "/score", SAMPLE | {"completion": zeros}
    yield "the same as a label", "/slime", {"response": "", "label": {"references": zeros}}
    yield "a million unknown keys", "/score", SAMPLE | keys
    keys = dict.fromkeys(map(str, range(MILLION // 2)), 0)
    yield "half as many, in a batch", "/score/batch", {"samples": [SAMPLE | keys]}
    formulas = [[f"BaO1.{number:06}1"] for number in range(MILLION // 2)]
    yield "500,000 readable references", "/score", SAMPLE | {"references": formulas}
    yield "ten million empty lists", "/score", SAMPLE | {"references": [[]] * (10 * MILLION)}
    yield "a control code in a field's name", "/score", SAMPLE | {"\x1b[2J\x9b\nforged": 0}


class Service:
    def __init__(self, process, log):
        self.process, self.log = process, log
        while "startup complete" not in (text := log.read_text()) or "running on" not in text:
            assert process.poll() is None, text
            time.sleep(0.05)
        self.port = int(re.search(r"running on http://127.0.0.1:(\d+)", text)[1])
        self.family = [process, *process.children()]

    def send(self, method, route, content=None):
        url, headers = f"http://127.0.0.1:{self.port}{route}", {"Content-Type": "application/json"}
        options = {"timeout": 60, "trust_env": False, "verify": False}  # no TLS to set up
        return httpx.request(method, url, content=content, headers=headers, **options).status_code

    def send_at_once(self, count, route, content):
        with ThreadPoolExecutor(count) as pool:
            return set(pool.map(partial(self.send, "POST", route), [content] * count))

    def connect(self, start):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=2 * MAX_PAUSE)
        connection.sendall(start)
        return connection

    def stall(self):
        connection = self.connect(HALF_A_REQUEST)
        self.send("GET", "/health")
        return connection

    def crowd(self, start):
        """How many of a crowd of stalled clients the service hangs up on."""
        with ExitStack() as stack:
            clients = [stack.enter_context(self.connect(start)) for _ in range(CROWD)]
            for client in clients:
                with suppress(ConnectionError):
                    while client.recv(1000):
                        pass
        return len(clients)

    def cpu(self):
        return sum(sum(each.cpu_times()[:2]) for each in self.family)

    def peak(self):
        reports = [Path(f"/proc/{each.pid}/status").read_text() for each in self.family]
        return sum(int(re.search(r"VmHWM:\s*(\d+)", each)[1]) for each in reports) * 1024 / 1e6

    def watched(self, name, status_of, expected):
        """A row for the table, with `/health` asked throughout."""
        start, slowest = self.cpu(), 0.0
        with ThreadPoolExecutor(1) as pool:
            status = pool.submit(status_of)
            while not status.done():
                asked = time.monotonic()
                assert self.send("GET", "/health") == 200
                slowest = max(slowest, time.monotonic() - asked)
                time.sleep(0.1)
        log = self.log.read_text()
        is_clean = log.replace("\n", "").isprintable() and "\nforged" not in log
        is_clean = is_clean and "Traceback" not in log
        is_right = status.result() == expected and slowest < MAX_WAIT and is_clean
        outcome = f"{status.result()}, /health within {slowest:.2f} s"
        return name, self.cpu() - start, self.peak(), outcome, is_right

    def stopped(self, name, stop):
        """A row for the table: how long the last process outlives the signal."""
        with self.stall():
            before, peak, start, spent = self.cpu(), self.peak(), time.monotonic(), 0.0
            stop()
            while (living := self.living()) and time.monotonic() < start + GRACE + 5:
                with suppress(psutil.Error):
                    spent = max(spent, self.cpu() - before)
                time.sleep(0.05)
        return name, spent, peak, f"all gone in {time.monotonic() - start:.1f} s", not living

    def living(self):
        living = []
        for each in self.family:
            with suppress(psutil.NoSuchProcess):
                if each.status() != psutil.STATUS_ZOMBIE:
                    living.append(each)
        return living


@contextmanager
def running(workers=1):
    command = [sys.executable, "-m", "synreason", "serve", "--port=0", f"--workers={workers}"]
    with (
        tempfile.NamedTemporaryFile() as log,
        psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT) as process,
    ):
        process.rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        process.rlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
        service = Service(process, Path(log.name))
        try:
            service.send("POST", "/score", json.dumps(SAMPLE))
            yield service
        finally:
            for each in service.living():
                each.kill()


def large_bodies():
    """Each is just under the cap of 32 MiB."""
    batch = {"samples": [SAMPLE | {"completion": "So. " * 2000}] * 4096}
    with running() as service:
        for name, value, status in [("batches", batch, 200), ("bad batches", batch | {"": 0}, 422)]:
            send = partial(service.send_at_once, 16, "/score/batch", json.dumps(value).encode())
            name, spent, *rest = service.watched(f"each of 16 {name} at once", send, {status})
            yield name, spent / 16, *rest


def crowds():
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    with running() as service:
        for name, start in [("headers", HALF_A_HEADER), ("bodies", HALF_A_REQUEST)]:
            yield service.watched(f"{CROWD:,} stalled {name}", partial(service.crowd, start), CROWD)


def measure():
    """For each case: its name, CPU seconds, peak MB so far, the outcome, and if that is right."""
    with running() as service:
        for name, route, value in requests():
            body = json.dumps(value, separators=",:")
            yield service.watched(name, partial(service.send, "POST", route, body), 422)
        with service.stall() as client:
            yield service.watched("a stalled body", lambda: int(client.recv(12)[9:]), 408)
        yield service.stopped("SIGTERM while a client stalls", service.process.terminate)
    with running(workers=2) as service:
        yield service.stopped("kill -9 with two workers", service.process.kill)
    yield from large_bodies()
    yield from crowds()
