"""On a made-up benchmark, whose one file a loopback server holds."""

import hashlib
import json
from dataclasses import replace

import platformdirs
import pytest
from click.testing import CliRunner

from synreason import ConfigError, InputError
from synreason.cli.main import main
from synreason.files.pinned import PinnedFile
from synreason.files.text import read_json
from synreason.rlef import read_split
from synreason.rlef.benchmarks.catalog import (
    BENCHMARKS,
    Published,
    latest_year,
)
from synreason.rlef.benchmarks.folds import benchmark_systems
from synreason.rlef.benchmarks.running import benchmark

SPLITS = {
    "train": [["BaTiO3", "BaCO3 TiO2"], ["SrZrO3", "SrCO3 ZrO2"], ["SrTiO3", "SrO TiO2"]],
    "validation": [["CaTiO3", "CaCO3 TiO2"]],
    "test": [
        ["BaZrO3", "BaCO3 ZrO2"],
        ["BaZrO3", "Ba(OH)2 ZrO2"],
        ["BaHfO3", "BaCO3 HfO2"],
        ["BaMO3", "BaCO3 TiO2"],
    ],
}
CONTENT = json.dumps(SPLITS).encode()


@pytest.fixture(autouse=True)
def requests(tmp_path, monkeypatch, loopback_server):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SYNREASON_DATA_DIR", raising=False)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr("synreason.files.pinned.RETRIES", 0)
    paths = []

    def answer(request):
        paths.append(request.path)
        return (200, CONTENT) if request.path == "/toy.json" else (404, b"")

    url = loopback_server(answer)
    file = PinnedFile("toy.json", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT), url)

    def reports(fold, split, locate, scorer):
        return [(t, tuple(text.split()), "") for t, text in read_json(locate(file))[split]]

    theirs = [[["ZrO2", "BaO"], ["ZrO2", "BaCO3"]], [["Ba(HO)2", "Zr2O4"]], [], []]
    published = (
        Published("rescored", "a file", {1: 0, 5: 0}, lambda locate: theirs),
        Published("lost", "nowhere", {1: 50}, lambda at: at(replace(file, file_name="gone"))),
    )
    monkeypatch.setitem(
        BENCHMARKS, "msp-llm", replace(BENCHMARKS["msp-llm"], reports=reports, published=published)
    )
    return paths


def cli(line):
    return CliRunner().invoke(main, ["benchmark", "msp-llm", *line.split()])


def values(results, name, key="accuracy"):
    (model,) = (each for each in results["models"] if each["name"] == name)
    return [interval["value"] for interval in model[key].values()]


def write_run(path, *rows):
    lines = (json.dumps({"target": t, "completion": f"```python\n{sets}\n```"}) for t, sets in rows)
    path.write_text("\n".join(lines))


def test_each_row_is_a_question_and_the_file_is_fetched_once(requests):
    results = benchmark("msp-llm")
    assert values(results, "baseline") == [0.5, 0.5, 0.5]
    assert values(results, "rescored") == [0.25, 0.5]
    assert values(results, "rescored", "minus_baseline") == [-0.25, 0]
    lost = results["models"][-1]
    assert lost["kind"] == "quoted"
    assert lost["accuracy"]["top_1"] == pytest.approx(
        {"value": 0.5, "low": 0.15, "high": 0.85}, abs=1e-3
    )
    assert "can't be read, and that the baseline misses: 1, such as BaMO3" in results["notes"][0]
    assert "lost is quoted, not rescored: could not download" in results["notes"][1]
    benchmark("msp-llm")
    assert requests.count("/toy.json") == 1


def test_a_generation_files_samples_share_their_target_and_gaps_are_misses(tmp_path):
    write_run(
        tmp_path / "mine.jsonl",
        ("BaZrO3", [["BaCO3", "ZrO2"], ["Ba(OH)2", "ZrO2"]]),
        ("BaZrO3", [["BaO", "ZrO2"]]),
        ("ZnO", [["Zn"]]),
    )
    results = benchmark("msp-llm", "mine.jsonl")
    assert values(results, "mine") == [0.125, 0.25, 0.25]
    assert "mine has no answer to 2 of the 4 questions, which count as misses." in results["notes"]
    assert "mine has 1 other targets, which are left out." in results["notes"]
    write_run(tmp_path / "other.jsonl", ("ZnO", [["Zn"]]))
    with pytest.raises(InputError, match="other answers none of msp-llm's test targets"):
        benchmark("msp-llm", ["other.jsonl"])


def test_a_served_model_is_asked_for_each_target_and_its_file_scores_the_same(loopback_server):
    asked = []

    def answer(request):
        asked.append(request.body)
        message = {"role": "assistant", "content": '```python\n[["BaCO3", "HfO2"]]\n```'}
        return 200, json.dumps(
            {"choices": [{"message": message, "finish_reason": "stop"}]}
        ).encode()

    line = f"--base-url {loopback_server(answer)}/v1 --model tiny -n 3 --out tiny.jsonl --json"
    assert values(json.loads(cli(line).stdout), "tiny") == [0.25] * 3
    assert len(asked) == 6
    printed = cli("again=tiny.jsonl").stdout
    for part in (
        "again",
        "25.0 (",
        "-25.0 (",
        "- rescored: a file",
        "tuned on the same literature",
    ):
        assert part in printed


def test_the_export_is_a_prepared_dataset(tmp_path):
    manifest = json.loads(cli("--export data --k 3 --json").stdout)
    assert [each["targets"] for each in manifest["splits"].values()] == [3, 1, 2]
    assert manifest["options"]["prompt"]["k"] == 3
    assert (manifest["rows_read"], manifest["dropped"]["unreadable_target"]) == (8, 1)
    assert read_split("data", "test")[0].references == (("BaCO3", "ZrO2"), ("Ba(OH)2", "ZrO2"))
    assert (tmp_path / "data" / "trl" / "train.parquet").is_file()
    assert values(benchmark("msp-llm", data="data"), "baseline on data") == [0.5] * 3


def test_a_sample_and_the_test_systems():
    results = benchmark("msp-llm", sample=1, seed=1)
    assert results["questions"] == results["models"][1]["questions"] < 3
    assert "quoted figures are for the whole benchmark" in results["notes"][-1]
    assert benchmark_systems("msp-llm") == benchmark_systems("msp-llm:1") == {"Ba-O-Zr", "Ba-Hf-O"}
    with pytest.raises(ConfigError, match="no benchmark 'msp'"):
        benchmark_systems("msp")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--fold 2", "only one fold"),
        ("--temperature 0", "temperature is an option of a model, and no model is named"),
        ("--out run.jsonl", "no model is named"),
        ("--export data --model m", "--export runs nothing"),
        ("absent.jsonl", "absent.jsonl"),
    ],
)
def test_refusals(line, cause):
    result = cli(line)
    assert result.exit_code
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("doi", "year"),
    [
        ("10.1016/j.jssc.2013.01.001", 2013),
        ("10.1016/S0022-4596(98)00001-1", 1998),
        ("10.1016/s0022-4596(03)00001-1", 2003),
        ("10.1007/s10854-016-0001-1", 2016),
        ("10.1039/b600001a", 2006),
        ("10.1039/C7TA00001A", 2017),
        ("10.1021/acs.chemmater.5b00001", 2015),
        ("10.1021/cm500001a", 2014),
        ("10.1149/2.0011508jes", 2015),
        ("10.1149/2.001308jes", 2013),
        ("10.1103/PhysRevB.90.000001", 2014),
        ("10.1103/PhysRevB.91.000001", 2015),
        ("10.1038/srep00001", None),
        ("", None),
    ],
)
def test_the_year_in_a_doi(doi, year):
    assert latest_year(doi) == year
