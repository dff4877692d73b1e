"""The tasks inside the real inspect_ai, found by their entry point, with its mock model."""

import json
import re
from importlib.metadata import version

import inspect_ai
import pytest
from inspect_ai._cli.util import parse_cli_args
from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage, get_model

from synreason import Scorer
from synreason.adapters.environment import TOOLS
from synreason.files.pinned import download_pinned
from synreason.rlef import evaluate, read_split
from synreason.rlef.benchmarks.folds import Chosen, merge
from synreason.rlef.benchmarks.running import Exam, _estimate
from synreason.rlef.prompts.prompt import fenced_answer

from ...adapters import episodes
from ...adapters.kit import HIT, command_words, documented_version, snippets


@pytest.fixture
def run(tmp_path, monkeypatch):
    """`reply` gives the model's next turn from its messages: text, a tool call, or an output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    episodes.write_training_data("data")

    def run(name, reply, arguments, **options):
        def model(messages, tools, *_):
            run.tools = tools
            turn = reply(messages)
            if isinstance(turn, str):
                turn = ModelOutput.from_content("mock", turn)
            elif isinstance(turn, tuple):
                turn = ModelOutput.for_tool_call("mock", turn[0], turn[1])
            # Or the mock model would download a tokenizer to count with.
            turn.usage = ModelUsage()
            return turn

        mock = get_model("mockllm/model", custom_outputs=model)
        options = {"display": "none", "log_realtime": False} | options
        [log] = inspect_ai.eval(name, model=mock, task_args=arguments, **options)
        return log

    return run


@pytest.fixture
def run_row(run, monkeypatch):
    """One episode on the scripted row."""
    from synreason.adapters.environment import inspect_tasks

    monkeypatch.setattr(inspect_tasks, "trainer_rows", lambda *_: [ROW])

    def run_row(turns, tools=True, options=None, **arguments):
        def reply(messages):
            return turns[sum(each.role == "assistant" for each in messages)]

        return run("synreason/precursors", reply, {"tools": tools, **arguments}, **options or {})

    return run_row


ROW = episodes.ROW | {"prompt": [{"role": "user", "content": f"BaTiO3, as in {HIT}"}]}
RIGHT = ("run_experiment", {"precursors": ["BaCO3", "TiO2"]})


def figures(log, scorer="accuracy"):
    assert log.status == "success", log.error
    own = (each for each in log.results.scores if each.scorer == scorer)
    return {each.name: next(iter(each.metrics.values())).value for each in own}


def target_in(messages):
    return re.search(r"Target material: (.*)", messages[1].text)[1]


def varied_sets(example):
    """Its rarest recipe, at a rank that goes by the target's length; sometimes with water."""
    size = len(example.target)
    return [["NaF"]] * (size % 12) + [[*example.references[-1], *["H2O"] * (size % 5 == 0)]]


def evaluated(examples):
    rows = [
        {
            "target": e.target,
            "references": e.references,
            "completion": fenced_answer(varied_sets(e)),
        }
        for e in examples
    ]
    found = evaluate(rows, resamples=100).results()["runs"][0]["accuracy"]["any_recipe"]
    return {key: pytest.approx(found[key]["value"], abs=1e-6) for key in FIGURES}


FIGURES = ("mrr", "top_1", "top_3", "top_5", "top_10")


def test_the_table_names_this_version():
    assert documented_version("inspect-ai") == version("inspect-ai")


def test_our_split_gives_the_figures_of_evaluate(run):
    episodes.write_data("whole")
    examples = {each.target: each for each in read_split("whole", "train")}
    log = run(
        "synreason/precursors",
        lambda messages: fenced_answer(varied_sets(examples[target_in(messages)])),
        {"data": "whole", "split": "train"},
    )
    found = figures(log)
    assert {key: found[key] for key in FIGURES} == evaluated(examples.values())
    assert 0 < found["mrr"] == found["reward"] < 1 and run.tools == []


def test_the_scripted_episode(run_row, run):
    log = run_row([*episodes.CALLS, episodes.ANSWER], reward=episodes.REWARD_CONFIG)
    assert figures(log)["reward"] == pytest.approx(episodes.REWARD)
    replies = [each.text for each in log.samples[0].messages if each.role == "tool"]
    assert all(call[2] in reply for call, reply in zip(episodes.CALLS, replies, strict=True))
    assert [each.name for each in run.tools] == list(TOOLS)
    assert run.tools[2].parameters.required == ["precursors"]


def test_a_log_of_several_epochs_can_be_scored_again(run_row):
    from synreason.adapters.environment.inspect_tasks import accuracy

    log = run_row([RIGHT, ""], options={"epochs": 2})
    options = {"tools": list(TOOLS), "reward": "lab", "max_turns": 20}
    again = inspect_ai.score(
        log, accuracy(options), model="mockllm/model", action="overwrite", display="none"
    )
    assert figures(log)["reward"] == 1 and figures(again)["mrr"] == 1 > figures(again)["reward"]


def test_a_model_that_never_answers_keeps_its_experiments(run_row):
    log = run_row([RIGHT, *[("<|im_end|>", {})] * 9], max_turns=2)
    replies = [each.text for each in log.samples[0].messages if each.role == "tool"]
    assert figures(log)["reward"] == 1 and len(replies) == 4 and "<|" not in "".join(replies)
    assert "no turns are left" in replies[2]
    assert figures(run_row([RIGHT] * 9, options={"message_limit": 4}))["reward"] == 1
    assert figures(run_row([RIGHT], tools=False))["reward"] == 0


@pytest.mark.parametrize(
    ("content", "reason", "reward"),
    [
        ("", "stop", 0),
        (f"{HIT} But", "stop", 1),
        (f"{HIT} But", "max_tokens", 0),
        (f"{HIT} But", "model_length", 0),
        ([ContentReasoning(reasoning=HIT), ContentText(text="None.")], "stop", 0),
        ([ContentReasoning(reasoning="Hmm."), ContentText(text=HIT)], "stop", 1),
    ],
    ids=range(6),
)
def test_only_a_whole_answer_counts(run_row, content, reason, reward):
    turn = ModelOutput.from_content("mock", content, stop_reason=reason)
    assert figures(run_row([turn], tools=False))["reward"] == reward


def test_a_plugins_fault_is_an_error_and_not_a_zero(run_row, tmp_path):
    plugin = "class Broken(synreason.Reward):\n name = 'broken'\n def __call__(self, a): 1 / 0"
    (tmp_path / "broken.py").write_text(f"import synreason\n{plugin}")
    (tmp_path / "reward.toml").write_text('plugins = ["broken.py"]\nterms = ["broken"]')
    log = run_row([HIT], tools=False, reward="reward.toml")
    assert log.status == "error" and "broken" in log.error.message


@pytest.mark.parametrize(("name", "fold"), [("synthgpt", 2), ("msp-llm", 1), ("prein2025", 1)])
def test_a_benchmark_searches_its_own_fold_and_gives_our_figures(run, data_dir, name, fold):
    chosen = Chosen(name, fold, Scorer("lenient"), download_pinned)
    tests, train = (
        merge(chosen.reports(fold, s), chosen.scorer.reader)[0] for s in ("test", "train")
    )
    examples, known = ({each.target: each for each in split} for split in (tests[:40], train))

    def reply(messages):
        if messages[-1].role == "user":
            return "search_literature", {"target": target_in(messages)}
        return fenced_answer(varied_sets(examples[target_in(messages)]))

    arguments = {"fold": fold, "tools": "search_literature"}
    log = run(f"synreason/{name.replace('-', '_')}", reply, arguments, limit=40)
    found = figures(log)
    assert {key: found[key] for key in FIGURES} == evaluated(examples.values())
    shown = [json.loads(sample.messages[3].text) for sample in log.samples]
    recipes = [each for reply in shown if isinstance(reply, list) for each in reply]
    assert len(recipes) > 100
    assert all(tuple(each["precursors"]) in known[each["target"]].references for each in recipes)


@pytest.mark.parametrize("name", ["synthgpt", "msp-llm", "prein2025"])
def test_the_authors_rule_gives_the_figures_of_benchmark(run, data_dir, name, monkeypatch):
    """On some rows, with every target that has several or that can't be read."""
    chosen = Chosen(name, None, Scorer("lenient"), download_pinned)
    questions = Exam(chosen, None, 0).questions
    targets = [each.target for each in questions]
    odd = {each.target for each in questions if not each.example}
    odd |= {each for each in targets if name != "synthgpt" and targets.count(each) > 1}
    kept, reports = odd | set(targets[:: len(targets) // 25]), Chosen.reports
    monkeypatch.setattr(Chosen, "reports", lambda *a: [r for r in reports(*a) if r.target in kept])
    rows = [each for fold in chosen.folds for each in chosen.reports(fold, "test")]
    sets = {each.target: varied_sets(each) for each in merge(rows, chosen.scorer.reader)[0]}
    task = f"synreason/{name.replace('-', '_')}"
    log = run(task, lambda messages: fenced_answer(sets[target_in(messages)]), {})
    ranks = Exam(chosen, None, 0).grade("mock", {target: [sets[target]] for target in sets})
    expected = _estimate(ranks).intervals()
    assert odd and len(ranks) > len(sets) and expected["top_10"]["value"] > 0.3
    assert figures(log, "by_the_authors_rule") == {
        key: pytest.approx(expected[key]["value"], abs=1e-6) for key in ("top_1", "top_5", "top_10")
    }


def test_the_documented_commands(run, data_dir):
    for line in snippets("trainers.md", "inspect_ai")[0].splitlines():
        _, _, name, *words = command_words(line)
        arguments = parse_cli_args([word for word in words if "=" in word])
        log = run(name, lambda _: HIT, arguments, limit=1)
        assert set(figures(log)) == {"reward", *FIGURES}
    assert [each.name for each in run.tools] == list(TOOLS[:2])
