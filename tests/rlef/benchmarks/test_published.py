"""On the authors' own files."""

import json
from dataclasses import replace

import platformdirs
import pytest

from synreason import Scorer
from synreason.files.pinned import download_pinned
from synreason.rlef import read_split
from synreason.rlef.benchmarks.catalog import BENCHMARKS, GPT4_ROWS, latest_year
from synreason.rlef.benchmarks.export import export_benchmark
from synreason.rlef.benchmarks.folds import Chosen, benchmark_systems
from synreason.rlef.benchmarks.running import Exam, benchmark

pytestmark = pytest.mark.usefixtures("data_dir")


def never(release):
    pytest.fail(f"{release.file_name} is not in the data folder")


def rescored(name, fold=None, download=never):
    exam = Exam(Chosen(name, fold, None, download), None, 0)
    models = exam.published({question: [None] for question in exam.questions})
    return {each["name"]: percents(each) for each in models if each["kind"] == "rescored"}


def percents(model):
    return [round(100 * interval["value"], 1) for interval in model["accuracy"].values()]


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("synthgpt", {"GPT-4, fold 1": [70.9]}),
        ("msp-llm", {"Qwen, fine-tuned": [71.0, 90.5, 94.1]}),
        ("prein2025", {"GPT-4.1": [53.8, 66.1, 68.7], "Llama 4 Maverick": [53.1, 64.2, 69.3]}),
    ],
)
def test_rescoring_gives_the_authors_figures(name, figures):
    assert rescored(name) == figures


def test_synthgpt_from_a_server_laid_out_as_the_authors_repository(
    data_dir, tmp_path, monkeypatch, loopback_server
):
    """GPT-4's file is rebuilt from its rows, and must have the pinned checksum."""
    metadata = {
        "model": "gpt-4-0125-preview",
        "temperature": 0,
        "datasource": "./data/cross_validation/random_cv1.json",
        "date": "2024-03-27T17:52:23",
        "notes": "t.b.d",
    }
    keys = {"correctQ": "published_hit", "target": "target", "answer": "references"}
    keys |= {"prediction": "predictions", "output": "completion"}
    rows = map(json.loads, (data_dir / GPT4_ROWS.file_name).read_bytes().splitlines())
    results = ",\n\t\t".join(
        json.dumps({key: row[ours] for key, ours in keys.items()}, separators=(",", ":"))
        for row in rows
    )
    head = json.dumps({"metadata": metadata}, indent="\t", separators=(",", ":"))[:-2]
    text = f'{head},\n\t"results":[\n\t\t{results}\n\t]\n}}'.replace("/", r"\/")
    files = {"/results/gpt-4/top5_random_cv1.json": text.encode()}
    for path in (data_dir / "synthgpt").iterdir():
        files[f"/data/cross_validation/{path.name}"] = path.read_bytes()
    url = loopback_server(lambda request: (200, files[request.path]))
    monkeypatch.delenv("SYNREASON_DATA_DIR")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path)

    def download(release):
        return download_pinned(replace(release, folder_url=url))

    assert rescored("synthgpt", 1, download) == {"GPT-4, fold 1": [70.9]}


def test_synthgpt_matches_strings_but_for_oxygen_and_water():
    def spell(*precursors):
        return BENCHMARKS["synthgpt"].spell(precursors, Scorer().reader)

    assert spell("ZnO", "H3BO3", "O2", "H2O") == spell("H3BO3", "ZnO") != spell("B(OH)3", "ZnO")


def test_the_baseline_on_msp_llm():
    top_1, _, top_10 = percents(benchmark("msp-llm", download=never)["models"][0])
    assert top_1 >= 70.8
    assert top_10 >= 94.2


def test_the_baseline_on_part_of_synthgpt_leads_gpt_4():
    results = benchmark("synthgpt", fold=1, sample=200, download=never)
    assert results["models"][-1]["questions"] == 200
    assert results["models"][-1]["minus_baseline"]["top_5"]["high"] < -0.1


def test_prein_trains_on_earlier_papers_of_other_systems(tmp_path):
    export_benchmark("prein2025", tmp_path, download=never)
    train = read_split(tmp_path, "train") + read_split(tmp_path, "validation")
    assert len(train) > 2000
    assert benchmark_systems("prein2025", download=never).isdisjoint(e.system for e in train)
    assert max(latest_year(doi) for each in train for dois in each.dois for doi in dois) == 2014
    assert not any(
        "H2O" in text.partition("·")[2] for e in train for r in e.references for text in r
    )
