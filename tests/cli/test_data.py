import pyarrow.parquet as pq
from click.testing import CliRunner

from synreason.cli.main import main


def prepare(*arguments):
    return CliRunner().invoke(main, ["data", "prepare", *map(str, arguments)])


def test_a_labs_table_with_options(tmp_path):
    (tmp_path / "lab.csv").write_text("target,precursors\nBaTiO3,BaCO3 + TiO2\nCeO2-x,CeO2\n")
    options = ["--prompt", "short", "--k", 3]
    result = prepare("--source", tmp_path / "lab.csv", "--out", tmp_path / "out", *options)
    assert "dropped: unreadable target   1" in result.stdout
    assert "The test split is empty" in result.stderr
    (row,) = pq.read_table(tmp_path / "out" / "trl" / "train.parquet").to_pylist()
    assert row["prompt"][0]["content"].startswith("List 3 different sets")
