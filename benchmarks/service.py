"""Load on `synreason serve`: many clients at once, with every reply checked against the library.

SYNREASON_DATA_DIR=... python benchmarks/service.py [--clients 32] [--seconds 60] [--workers 2]
"""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from statistics import quantiles

import aiohttp
import psutil

from synreason import Scorer

PRESET = "lenient"
REASONING = "<think>" + "The oxides should react in the solid state. " * 93 + "</think>"
PROMPT = 'Give precursors, as in:\n```python\n[["BaCO3", "TiO2"]]\n```\n'
BATCH = 64


def make_requests(rows, scorer):
    """For each route, request bodies and the rewards that they must get."""
    samples = [
        {key: row[key] for key in ("references", "target")}
        | {"completion": REASONING + row["completion"]}
        for row in rows
    ]
    rewards = [scorer.score(**sample).reward for sample in samples]
    requests = {"/score": [], "/openrlhf": [], "/slime": [], "/score/batch": []}
    for index, (sample, reward) in enumerate(zip(samples, rewards, strict=True)):
        text, label = sample["completion"], {key: sample[key] for key in ("references", "target")}
        query = {"query": [PROMPT + text], "prompts": [PROMPT], "labels": [label]}
        requests["/score"].append((sample, [reward]))
        requests["/openrlhf"].append((query, [reward]))
        requests["/slime"].append(({"prompt": PROMPT, "response": text, "label": label}, [reward]))
        if index % BATCH == 0:
            part = slice(index, index + BATCH)
            requests["/score/batch"].append(({"samples": samples[part]}, rewards[part]))
    return {
        route: [(json.dumps(body).encode(), expected) for body, expected in pairs]
        for route, pairs in requests.items()
    }


def read_rewards(route, reply):
    if route == "/score/batch":
        return [score["reward"] for score in reply["scores"]]
    if route == "/openrlhf":
        return reply["rewards"]
    return [reply if route == "/slime" else reply["reward"]]


async def load(url, requests, routes, clients, seconds):
    counts, latencies = Counter(), []
    deadline = time.monotonic() + seconds

    async def client(number, route):
        headers = {"Content-Type": "application/json"}
        async with aiohttp.ClientSession(url, headers=headers, raise_for_status=True) as session:
            for body, expected in islice(cycle(requests[route]), number * 61, None):
                if (start := time.monotonic()) > deadline:
                    return
                try:
                    async with session.post(route, data=body) as response:
                        counts["wrong"] += read_rewards(route, await response.json()) != expected
                    counts["completions"] += len(expected)
                except (aiohttp.ClientError, TimeoutError):
                    counts["errors"] += 1
                latencies.append(time.monotonic() - start)

    await asyncio.gather(*map(client, range(clients), cycle(routes)))
    return counts, latencies


def cpu_seconds(server):
    return sum(sum(process.cpu_times()[:2]) for process in [server, *server.children()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--batches", action="store_true", help=f"send batches of {BATCH}")
    options = parser.parse_args()
    path = Path(os.environ["SYNREASON_DATA_DIR"]) / "synthgpt-gpt4-fold1.jsonl"
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    requests = make_requests(rows, Scorer(PRESET))
    routes = ["/score/batch"] if options.batches else ["/score", "/openrlhf", "/slime"]

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = f"serve --preset {PRESET} --workers {options.workers} --port {port}".split()
    server = psutil.Popen(
        [sys.executable, "-m", "synreason", *arguments], stderr=subprocess.PIPE, text=True
    )
    try:
        started = (line for line in server.stderr if "startup complete" in line)
        if len(list(islice(started, options.workers))) < options.workers:
            sys.exit("The service didn't start.")
        time.sleep(0.5)
        machine_load, cpu_before, start = os.getloadavg()[0], cpu_seconds(server), time.monotonic()
        counts, latencies = asyncio.run(
            load(f"http://127.0.0.1:{port}", requests, routes, options.clients, options.seconds)
        )
        elapsed, cpu = time.monotonic() - start, cpu_seconds(server) - cpu_before
    finally:
        server.terminate()
        server.communicate()

    percentiles = quantiles(latencies, n=100)
    print(f"{options.clients} clients, {options.workers} workers, {elapsed:.0f} s")
    print(f"{len(latencies):,} requests, {counts['errors']} errors, {counts['wrong']} wrong")
    print(f"{counts['completions'] / elapsed:,.0f} completions a second")
    print(f"{counts['completions'] / cpu:,.0f} completions per CPU-second of the service")
    print(f"latency: median {percentiles[49] * 1e3:.0f} ms, 99% {percentiles[98] * 1e3:.0f} ms")
    print(f"load average before the run: {machine_load:.1f} on {os.cpu_count()} cores")
    sys.exit(bool(counts["errors"] or counts["wrong"]))


if __name__ == "__main__":
    main()
