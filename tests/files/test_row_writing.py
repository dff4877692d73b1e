import csv

import openpyxl
import pyarrow.parquet as pq
import pytest

from synreason import InputError
from synreason.files.reading import read_rows
from synreason.files.row_writing import row_writer, write_rows

SUFFIXES = [".jsonl", ".json", ".csv", ".tsv", ".parquet", ".xlsx"]
FORMULA_LIKE = ["=1+1", "+A1", "- BaO + TiO2", "@SUM(A1)", "\t=1", "  =1", "\n=1", "＝1"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back(tmp_path, suffix):
    texts = [*FORMULA_LIKE, "'=1", "'a'", 'a,"b"\n\tc·', "\x1b[0m\0", "_x0041_"]
    rows = [{"text": text, "sets": [["BaO", "TiO2"]], "rank": 2} for text in texts]
    path = tmp_path / f"out{suffix.upper()}"
    write_rows(path, rows)
    assert rows == [
        {"text": row.get("text"), "sets": row.sets("sets"), "rank": row.integer("rank")}
        for row in read_rows(path, ["text"])
    ]


def test_text_in_csv_never_starts_a_formula_and_numbers_stay_numbers(tmp_path):
    write_rows(tmp_path / "a.csv", [{"text": text, "reward": -1.5} for text in FORMULA_LIKE])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [["'" + text, "-1.5"] for text in FORMULA_LIKE]


def test_text_in_a_workbook_is_stored_as_text(tmp_path):
    write_rows(tmp_path / "a.xlsx", [{"=name": text} for text in [*FORMULA_LIKE, "#N/A"]])
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {cell.data_type for (cell,) in sheet.rows} == {"s"}


def test_a_mapping_is_spread_over_columns(tmp_path):
    write_rows(tmp_path / "a.csv", [{"components": {"a": 1, "b": 2}}])
    assert (tmp_path / "a.csv").read_text("utf-8-sig") == "components.a,components.b\n1,2\n"


def test_parquet_finds_the_type_of_a_column_that_starts_with_nulls(tmp_path):
    ranks = [None] * 9000 + [3]
    write_rows(tmp_path / "a.parquet", [{"rank": rank} for rank in ranks])
    assert pq.read_table(tmp_path / "a.parquet")["rank"].to_pylist() == ranks


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupted_write_leaves_nothing(tmp_path, suffix):
    with pytest.raises(KeyboardInterrupt), row_writer(tmp_path / f"a{suffix}") as write:
        write({"a": 1})
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("a.xlsx", ["x" * 40_000], "row 2: Excel can't hold a text of 40,000 characters"),
        ("a.parquet", [1, "one"], "Parquet can't hold these values"),
        ("a.docx", [1], r"can't write \.docx files"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, values, cause):
    with pytest.raises(InputError, match=cause):
        write_rows(tmp_path / name, [{"a": value} for value in values])
    assert list(tmp_path.iterdir()) == []
