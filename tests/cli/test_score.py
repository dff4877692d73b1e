import json
import os
import resource
import signal
import subprocess
import sys
from importlib import resources

import psutil
import pytest
from click.testing import CliRunner

from synreason.cli.main import main
from synreason.files.reading import read_rows
from synreason.files.row_writing import write_rows

EXAMPLE_TEXT = (resources.files("synreason.cli") / "textbook.jsonl").read_text("utf-8")
EXAMPLE = [json.loads(line) for line in EXAMPLE_TEXT.splitlines()]
RANKS = [1, 1, 1, 2, 3, 1, 4, 1, 6, None, None, None]
COMMAND = [sys.executable, "-m", "synreason", "score"]
ROW = {"target": "BaTiO3", "references": [["BaCO3", "TiO2"]]}
SECOND = [["BaO", "TiO2"], ["TiO2", "BaCO3"]]
FIRST = '```python\n[["BaCO3", "TiO2"]]\n```'


def score(*arguments, **options):
    return CliRunner().invoke(
        main, ["score", *map(str, arguments)], catch_exceptions=False, **options
    )


def results(*arguments, **options):
    result = score(*arguments, "--json", **options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_the_example():
    found = results("--example")
    mrr = sum(1 / rank for rank in RANKS if rank) / 12
    assert found["n"] == 12
    assert found["top_k"] == {"1": 5 / 12, "3": 7 / 12, "5": 8 / 12, "10": 9 / 12}
    assert found["mrr"] == found["mean_reward"] == pytest.approx(mrr)
    assert {status: count for status, count in found["statuses"].items() if count} == {
        "matched": 9,
        "no_match": 1,
        "no_answer": 1,
        "truncated": 1,
    }
    assert found["format_version"] == 1
    table = score("--example").stdout
    assert found["fingerprint"] in table
    assert f"{mrr:.4f}" in table


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".tsv", ".parquet", ".xlsx"])
def test_every_format_in_and_out(tmp_path, suffix):
    source, out = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    write_rows(source, EXAMPLE)
    assert results(source, "-o", out, "--keep", "completion") == results("--example")
    written = list(read_rows(out, ["rank"]))
    assert [row.integer("rank") for row in written] == RANKS
    assert [row.get("completion") for row in written] == [row["completion"] for row in EXAMPLE]


def test_predictions_count_without_a_completion_or_on_request():
    assert results("-", input=lines(ROW | {"predictions": SECOND}))["mrr"] == 0.5
    both = lines(ROW | {"predictions": SECOND, "completion": FIRST})
    assert results("-", input=both)["mrr"] == 1
    assert results("-", "--predictions", input=both)["mrr"] == 0.5


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_a_completion_may_be_chat_messages(tmp_path, suffix):
    reply = {"role": "assistant", "content": f"```python\n{SECOND}\n```"}
    write_rows(
        tmp_path / f"a{suffix}", [ROW | {"completion": [{"role": "user", "content": FIRST}, reply]}]
    )
    assert results(tmp_path / f"a{suffix}")["mrr"] == 0.5


def test_a_pipe_needs_no_dash():
    assert results(input=EXAMPLE_TEXT) == results("--example")


def test_other_column_names():
    text = "Formula;Known Recipes;Top 10\nBaTiO3;BaCO3 + TiO2;BaO + TiO2 | TiO2 + BaCO3\n"
    names = ["--target-column=formula", "--references-column=known_recipes"]
    assert results("-", *names, "--predictions-column=top 10", input=text)["mrr"] == 0.5
    assert "no column named 'references'" in score("-", input=text).stderr


def test_bad_model_output_is_a_status_and_not_an_error():
    text = lines(
        ROW | {"completion": None},
        ROW | {"completion": "BaO is", "finish_reason": "length"},
        ROW | {"predictions": [[None, 3], [], ["BaCO3", "TiO2"]]},
    )
    rows = [json.loads(line) for line in score("-", "-o", "-", input=text).stdout.splitlines()]
    assert [(row["status"], row["rank"]) for row in rows] == [
        ("no_answer", None),
        ("truncated", None),
        ("matched", 3),
    ]


def test_coverage_needs_no_references(tmp_path):
    config = tmp_path / "coverage.toml"
    config.write_text('terms = ["coverage"]')
    text = lines({"target": "BaTiO3", "predictions": [["BaO", "TiO2"], ["BaO"]]})
    found = results("-", "--config", config, input=text)
    assert (found["mean_reward"], found["without_references"]) == (0.5, 1)


@pytest.mark.parametrize("workers", [1, 2])
def test_the_first_bad_row_stops_the_run_unless_skipped(tmp_path, workers):
    good = ROW | {"completion": FIRST}
    text = lines(good, good | {"references": [["BaCO3", "Ti02"]]}) + "{oops\n" + lines(good)
    stopped = score("-", "--workers", workers, "-o", tmp_path / "out.csv", input=text)
    assert stopped.exit_code == 1
    assert "standard input, line 2: reference 1" in stopped.stderr
    assert list(tmp_path.iterdir()) == []
    found = results("-", "--skip-bad-rows", "--workers", workers, input=text)
    assert (found["n"], found["skipped"], found["mrr"]) == (2, 2, 1)


def test_skipping_every_row_is_an_error():
    result = score("-", "--skip-bad-rows", input=lines(ROW))
    assert result.exit_code == 1
    assert "no row could be scored" in result.stderr


def test_workers_give_the_same_rows_in_the_same_order():
    one, two = (score("-", "-o-", "--workers", n, input=EXAMPLE_TEXT * 300) for n in (1, 2))
    assert one.stdout == two.stdout
    assert one.stdout.count("\n") == 3600


def test_the_input_is_never_overwritten(tmp_path):
    path = tmp_path / "in.jsonl"
    write_rows(path, EXAMPLE)
    assert score(path, "-o", path).exit_code == 1
    assert results(path)["n"] == 12


@pytest.mark.parametrize(
    ("config", "hits"),
    [
        ('normalizers = ["verbatim"]', 1330),
        ('normalizers = ["verbatim"]\nignore = ["O2", "H2O"]', 1495),
        ('preset = "paper"', 1331),
    ],
)
def test_published_counts_for_gpt4(data_dir, tmp_path, config, hits):
    (tmp_path / "config.toml").write_text(config)
    replies = data_dir / "synthgpt-gpt4-fold1.jsonl"
    found = results(replies, "--predictions", "--config", tmp_path / "config.toml")
    assert (found["n"], found["hits"]["5"]) == (2109, hits)


@pytest.mark.parametrize(
    ("options", "verdict"),
    [([], "published_hit"), (["--ignore=O2,H2O"], "published_hit_without_O2_H2O")],
)
def test_raw_gpt4_replies_lose_no_published_hit(data_dir, options, verdict):
    replies = data_dir / "synthgpt-gpt4-fold1.jsonl"
    printed = score(replies, "--preset=lenient", "--k=5", *options, "-o-", "--keep", verdict)
    rows = [json.loads(line) for line in printed.stdout.splitlines()]
    assert len(rows) == 2109
    assert [row["row"] for row in rows if row[verdict] and row["rank"] is None] == []


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet", ".xlsx"])
def test_a_full_disk_leaves_the_old_result(tmp_path, suffix):
    out = tmp_path / f"out{suffix}"
    out.write_text("old")
    result = subprocess.run(
        [*COMMAND, "-", "-o", out],
        input=EXAMPLE_TEXT * 40,
        capture_output=True,
        encoding="utf-8",
        # Or the limit would cut short the bytecode of whatever it is the first to import.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (result.returncode, result.stderr) == (1, f"Error: {out}: File too large\n")
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*COMMAND, "--example", "-o-"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("workers", ["1", "2"])
def test_ctrl_c_leaves_no_file_no_process_and_no_traceback(tmp_path, workers):
    with subprocess.Popen(
        [*COMMAND, "-", "-o", tmp_path / "out.csv", "--workers", workers],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        # More than a pipe holds, so the command is at work when this returns.
        process.stdin.write(EXAMPLE_TEXT.encode() * 150)
        process.stdin.flush()
        children = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (130, b"Interrupted.\n")
    assert list(tmp_path.iterdir()) == []
    _, left = psutil.wait_procs(children, timeout=0.5)
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []


def test_the_table_stops_at_k():
    table = score("--example", "--k", 5).stdout
    assert "Top-5" in table
    assert "Top-10" not in table


def test_parquet_text_stored_as_bytes(tmp_path):
    as_bytes = {"references": [[b"BaCO3", b"TiO2"]], "completion": FIRST.encode()}
    write_rows(tmp_path / "a.parquet", [ROW | as_bytes])
    assert results(tmp_path / "a.parquet")["mrr"] == 1


def test_chat_messages_in_pythons_notation(tmp_path):
    reply = {"content": f"```python\n{SECOND}\n```", "role": "assistant"}
    cell = repr([{"content": FIRST, "role": "user"}, reply])
    write_rows(tmp_path / "a.csv", [ROW | {"completion": cell}])
    assert results(tmp_path / "a.csv")["mrr"] == 0.5


def test_the_config_is_not_overwritten(tmp_path):
    config = tmp_path / "config.json"
    config.write_text('{"k": 5}')
    assert "already uses the file" in score("--example", "--config", config, "-o", config).stderr
    assert config.read_text() == '{"k": 5}'


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--help >/dev/full", "No space left"), ("score <&-", "Error: "), ("score --example >&-", "")],
)
def test_a_full_or_closed_stream_gives_no_traceback(arguments, message):
    shell = ["sh", "-c", f'"$0" -m synreason {arguments}', sys.executable]
    result = subprocess.run(shell, capture_output=True, text=True)
    assert message in result.stderr and "Traceback" not in result.stderr
    assert result.returncode == bool(message)
