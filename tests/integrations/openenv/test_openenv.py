"""`synreason serve --openenv`, through OpenEnv's own clients."""

import asyncio
import json
import shlex
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.metadata import version

import pytest
from click.testing import CliRunner
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

# First, since it turns gradio's reports off.
from synreason.adapters.environment import openenv_server

# isort: split
from openenv import GenericEnvClient

from synreason.adapters.environment import TOOLS
from synreason.cli.main import main

from ...adapters import episodes
from ...adapters.kit import HIT, ROW, documented_version, running_service, snippets

COMMAND, PROGRAM = snippets("trainers.md", "OpenEnv")
BROKEN = """
import synreason

class Broken(synreason.Reward):
    name = "broken"

    def __call__(self, attempt):
        return 1 / 0
"""


def call(tool, **arguments):
    return {"tool_name": tool, "arguments": arguments}


def session(service, **options):
    return GenericEnvClient(str(service.base_url), **options)


def socket_of(service, **options):
    return connect(f"ws://127.0.0.1:{service.base_url.port}/ws", proxy=None, **options)


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openenv")
    episodes.write_data(folder / "data")
    words = shlex.split(COMMAND.replace("paper", episodes.REWARD_CONFIG))[2:]
    with running_service(folder, *words) as service:
        yield service
    assert "Traceback" not in (folder / "service.log").read_text()


@pytest.fixture
def env(live):
    with session(live).sync() as client:
        yield client


def test_the_table_names_this_version():
    assert documented_version("openenv") == version("openenv")


def test_the_documented_program(live):
    names = {}
    exec(PROGRAM.replace("http://127.0.0.1:8470", str(live.base_url)), names)
    assert names["question"]["target"] == "BaTiO3" and names["question"]["prompt"][-1]["content"]
    assert "SrTiO3" in names["found"].observation["result"] and names["reward"] == 1


def test_the_scripted_episode(env):
    for _ in range(2):
        assert env.reset(**episodes.ROW).reward is None
        for tool, arguments, told in episodes.CALLS:
            step = env.step(call(tool, **arguments))
            assert told in step.observation["result"] and (step.reward, step.done) == (None, False)
        last = env.step(call("final_answer", answer=episodes.ANSWER))
        assert (last.reward, last.done) == (pytest.approx(episodes.REWARD), True)
        assert last.metadata["mrr"] == 1 / episodes.RANK
        with pytest.raises(RuntimeError, match="no episode is under way"):
            env.step(call("final_answer", answer=HIT))


def test_256_episodes_at_once_share_nothing(live):
    """All are open at once, and take each step together. Each has a right set of its own."""
    count = 256
    sets = [[f"Ba{number + 1}Ti{count + 1}O700", "TiO2"] for number in range(count)]

    async def play(number, together):
        rank = number % 4 + 1
        async with session(live, connect_timeout_s=120, message_timeout_s=120) as env:
            await env.reset(target="BaTiO3", references=[sets[number]], episode_id=str(number))
            for place in range(1, 5):
                await together.wait()
                # Before its own set, it tries the right sets of its neighbours.
                tried = sets[(number + place - rank) % count]
                step = await env.step(call("run_experiment", precursors=tried))
                outcome = "success" if place == rank else "no record"
                told = {"outcome": outcome, "experiments_left": 10 - place}
                assert json.loads(step.observation["result"]) == told
            assert await env.state() == {"episode_id": str(number), "step_count": 4}
            return (await env.step(call("final_answer", answer=""))).reward * rank

    async def play_all():
        together = asyncio.Barrier(count)
        return await asyncio.gather(*(play(number, together) for number in range(count)))

    assert asyncio.run(play_all()) == pytest.approx([1] * count)


def test_nothing_shows_the_references(live, env):
    assert episodes.HELD_OUT["validation"] == {"PbTiO3": ["PbO", "TiO2"]}
    shown = [env.reset(split="validation", index=0), env.state()]
    shown += [env.step(call("search_literature", target="PbTiO3"))]
    shown += [env.step(call("final_answer", answer=HIT)), env.state()]
    shown += [live.post("/reset", json={"split": "validation"}).text]
    assert "PbTiO3" in shown[-1]
    shown += [live.get(route).text for route in ("/state", "/schema", "/metadata")]
    for route in ("task", "tasks", "task_range"):
        shown += [live.post(f"/synreason/{route}", json={"split": "validation", "index": 0}).text]
    assert "PbO" not in str(shown)


def test_tools_and_tasks_are_listed(live, env):
    tools = env.step({"type": "list_tools"}).observation["tools"]
    assert [each["name"] for each in tools] == [*TOOLS, "final_answer"]
    assert tools[1]["input_schema"]["required"] == ["target", "precursors"]
    listed = live.post("/mcp", json={"jsonrpc": "2.0", "method": "tools/list"}).json()
    assert listed["result"]["tools"] == tools
    count = live.post("/synreason/num_tasks", json={"split": "train"}).json()["num_tasks"]
    assert count == len(episodes.TRAIN)
    drawn = [env.reset(seed=seed).observation["target"] for seed in [*range(20)] * 2]
    assert drawn[:20] == drawn[20:] and {drawn[0]} < set(drawn) <= set(episodes.TRAIN)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"split": "tset"}, "no split 'tset'"),
        ({"index": -1}, "rows 0 to 6, not -1"),
        ({"spilt": "test"}, "a row with a target"),
        (ROW | {"references": [["Xx2"]]}, "Xx2"),
    ],
)
def test_a_bad_reset_says_why_and_leaves_no_episode(env, row, cause):
    env.reset(**ROW)
    with pytest.raises(RuntimeError, match=cause):
        env.reset(**row)
    with pytest.raises(RuntimeError, match="no episode is under way"):
        env.step(call("final_answer", answer=HIT))


def test_bad_calls_are_answered_until_the_episode_ends(env):
    env.reset(**ROW)
    env.step(call("run_experiment", precursors=["BaCO3", "TiO2"]))
    bad = [call("<|im_end|>"), call("final_answer", answer=7), call("verify", answer=HIT)] * 7
    steps = [env.step(each) for each in bad]
    assert all("error" in each.observation["result"] for each in steps) and "<|" not in str(steps)
    assert [each.reward for each in steps] == [None] * 20 + [1]
    assert "the episode is over" in steps[-1].observation["result"]


def test_a_draft_that_was_cut_off_gets_nothing(env):
    draft = call("final_answer", answer=f"{HIT} But")
    for truncated, reward in [(False, 1), (True, 0)]:
        env.reset(**ROW)
        assert env.step(draft | {"metadata": {"truncated": truncated}}).reward == reward


@pytest.mark.parametrize("value", ["x" * 2**20, [[]] * 40_000], ids=["bytes", "values"])
@pytest.mark.parametrize("is_text", [True, False])
def test_large_messages_and_bodies_are_refused(live, value, is_text):
    def send(_):
        with socket_of(live) as connection, pytest.raises(ConnectionClosed) as closed:
            connection.send(
                json.dumps({"type": "reset", "data": {"references": value}}), text=is_text
            )
            connection.recv(60)
        return closed.value.rcvd and closed.value.rcvd.code

    with ThreadPoolExecutor(16) as pool:
        # A client that is still sending may find the connection reset before it reads the code.
        assert set(pool.map(send, range(16))) <= {1009, None}
    assert live.post("/reset", json={"references": value}).status_code in (413, 422)
    assert live.get("/health").json() == {"status": "healthy"}


def test_the_token_the_options_and_a_plugins_fault(tmp_path):
    episodes.write_data(tmp_path / "data")
    (tmp_path / "broken.py").write_text(BROKEN)
    (tmp_path / "reward.toml").write_text('plugins = ["broken.py"]\nterms = ["broken"]')
    words = "--openenv data --config reward.toml --tools run_experiment --max-experiments 1".split()
    with running_service(tmp_path, *words, SYNREASON_TOKEN="sesame") as service:
        with pytest.raises(InvalidStatus, match="401"):
            socket_of(service)
        with GenericEnvClient(f"http://me:sesame@127.0.0.1:{service.base_url.port}").sync() as env:
            env.reset(**ROW)
            assert "no tool" in env.step(call("verify")).observation["result"]
            step = env.step(call("run_experiment", precursors=["BaO"]))
            assert json.loads(step.observation["result"])["experiments_left"] == 0
            with pytest.raises(RuntimeError, match="'broken' failed"):
                env.step(call("final_answer", answer=HIT))
    assert "Traceback" not in (tmp_path / "service.log").read_text()


def test_stalled_clients_and_idle_sessions_stop_nobody(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))"
    (tmp_path / "sitecustomize.py").write_text(limit)
    words = ["--openenv", episodes.write_data(tmp_path / "data")]
    with (
        running_service(tmp_path, *words, PYTHONPATH=str(tmp_path)) as service,
        ExitStack() as stack,
    ):
        env = stack.enter_context(session(service).sync())
        env.reset(**ROW)
        for _ in range(127):
            stack.enter_context(socket_of(service))
        with socket_of(service) as one_too_many:
            assert "CAPACITY_REACHED" in one_too_many.recv(60)
        for _ in range(200):
            client = socket.create_connection(("127.0.0.1", service.base_url.port))
            stack.enter_context(client).sendall(b"GET /ws HTTP/1.1\r\nHost")
            time.sleep(0.002)
        assert service.get("/health", timeout=20).is_success
        assert env.step(call("final_answer", answer=HIT)).reward == 1
    assert "Traceback" not in (tmp_path / "service.log").read_text()


def test_bad_options_stop_the_start(tmp_path):
    data = str(episodes.write_data(tmp_path / "data"))
    for words, cause in [
        (["--openenv", str(tmp_path)], "not a prepared dataset"),
        (["--openenv", data, "--tools", "verfy"], "Did you mean 'verify'"),
        (["--openenv", data, "--preset", "precedent"], "precedents"),
        (["--tools", "verify"], "need --openenv"),
    ]:
        result = CliRunner().invoke(main, ["serve", "--port", "0", *words])
        assert result.exit_code and cause in result.output


def test_gradio_reports_nothing():
    from gradio.analytics import analytics_enabled

    assert openenv_server.oe and not analytics_enabled()
