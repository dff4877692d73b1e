import bz2
import csv
import gzip
import io
import json
import lzma
import subprocess
import sys
import tracemalloc

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from xopen import xopen

from synreason import InputError
from synreason.files.reading import read_rows
from synreason.files.text import MAX_ROW_CHARACTERS

REQUIRED = ("target", "references", ("completion", "predictions"))
ROWS = [
    {"target": "BaTiO3", "references": [["BaCO3", "TiO2"]], "completion": 'a, "b";\n\nc'},
    {"target": "LiCoO2", "references": [["LiOH·H2O", "CoO"], ["Li2O", "CoO"]], "completion": ""},
]
HEADER = list(ROWS[0])


def cells(row):
    return [row["target"], json.dumps(row["references"], ensure_ascii=False), row["completion"]]


def table(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows([header, *map(cells, rows)])
    return text.getvalue()


def json_lines(rows=ROWS):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def parquet():
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(ROWS), data)
    return data.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, required=REQUIRED, **options):
        path = tmp_path / "rows"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_rows(path, required, **options))

    return read


def plain(rows):
    return [
        {
            "target": row.text("target"),
            "references": row.sets("references"),
            "completion": row.text("completion"),
        }
        for row in rows
    ]


TEXTS = {
    "jsonl": json_lines(),
    "jsonl-blank-lines": "\n" + json_lines().replace("}\n", "}\n  \n"),
    "jsonl-key-case": json_lines().replace('"target"', '"Target "'),
    "array": json.dumps(ROWS),
    "array-indented": json.dumps(ROWS, indent=2),
    "objects-indented": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": json.dumps({"model": "m", "data": ROWS}),
    "wrapped-indented": json.dumps({"model": "m", "data": ROWS}, indent=1),
    "pandas": json.dumps({name: {"0": ROWS[0][name], "1": ROWS[1][name]} for name in HEADER}),
    "csv": table(),
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "quote-all": table(quoting=csv.QUOTE_ALL),
    "sep-line": "sep=;\n" + table(delimiter=";"),
    "header-case": table(header=[" TARGET", "References ", "Completion"]),
    "title": '[Draft] 5" pellets, target list,,\n,,\n\n' + table(),
    "blank-rows": table() + ",,\n \n\n",
    "joined-by-cat": table(ROWS[:1]) + table(ROWS[1:]),
}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")],
)
def test_text_as_people_save_it(read, name, encoding, newline):
    assert plain(read(TEXTS[name].replace("\n", newline).encode(encoding))) == ROWS


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_json_shows_its_own_encoding(read, encoding):
    assert plain(read(json_lines().encode(encoding))) == ROWS


@pytest.mark.parametrize("name", ["rows.csv", "rows.gz", "rows.xz"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress])
def test_the_suffix_says_nothing_about_compression(tmp_path, name, compress):
    (tmp_path / name).write_bytes(compress(table().encode()))
    assert plain(read_rows(tmp_path / name, REQUIRED)) == ROWS


@pytest.mark.parametrize("suffix", ["gz", "xz", "bz2", "zst"])
def test_each_compression_is_read_and_its_damage_named(tmp_path, read, suffix):
    with xopen(tmp_path / f"a.{suffix}", "w", threads=0) as file:
        file.write(json_lines())
    content = (tmp_path / f"a.{suffix}").read_bytes()
    assert plain(read(content * 2)) == ROWS * 2
    for damaged in (content[:-9], content[:6] + b"\xff" * 40 + content[46:]):
        with pytest.raises(InputError, match="damaged or cut short"):
            read(damaged)


@pytest.mark.parametrize("compress", [bytes, gzip.compress, lzma.compress, bz2.compress])
@pytest.mark.parametrize("kind", ["jsonl", "array", "csv", "parquet", "xlsx"])
def test_every_format_from_a_file_and_a_pipe(read, monkeypatch, kind, compress):
    binary = {"parquet": parquet, "xlsx": lambda: workbook(data=[HEADER, *map(cells, ROWS)])}
    content = compress(binary[kind]() if kind in binary else TEXTS[kind].encode())
    assert plain(read(content)) == ROWS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert plain(read_rows("-", REQUIRED)) == ROWS


def test_a_workbook_gives_every_visible_sheet_that_has_the_columns(read):
    first, second = map(cells, ROWS)
    rows = read(
        workbook(
            notes=[["About"]],
            may=[["Title"], [], [None, *HEADER], [None, *first], []],
            hidden=[HEADER, first],
            june=[HEADER, second],
        )
    )
    assert plain(rows) == ROWS
    assert rows[0].place.endswith("sheet 'may', row 4")


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("jsonl-blank-lines", ["line 2", "line 4"]),
        ("array", ["item 1", "item 2"]),
        ("array-indented", ["line 2", "line 12"]),
        ("title", ["line 5", "line 8"]),
    ],
)
def test_a_row_knows_its_place(read, name, places):
    assert [row.place.split(", ")[-1] for row in read(TEXTS[name])] == places


def test_one_column_may_hold_commas(read):
    rows = read("Target\n(Ba,Sr)TiO3\n", ["target"])
    assert [row.text("target") for row in rows] == ["(Ba,Sr)TiO3"]


@pytest.mark.parametrize("save", [table, json_lines, json.dumps])
def test_a_very_long_completion_is_read_whole(read, save):
    rows = [ROWS[0] | {"completion": 'think, "twice"\n' * 60_000 + "end"}, ROWS[1]]
    assert plain(read(save(rows))) == rows


@pytest.mark.parametrize("save", [table, json_lines, json.dumps])
@pytest.mark.parametrize("unit", ["x" * 1000, "x" * 999 + "\n"], ids=["one-line", "many-lines"])
def test_a_row_past_the_cap_is_refused(read, save, unit):
    huge = ROWS[0] | {"completion": unit * (MAX_ROW_CHARACTERS // 1000 + 1)}
    with pytest.raises(InputError, match=r"line \d: the row is longer than the cap"):
        read(save([ROWS[1], huge]))


@pytest.mark.parametrize("save", [table, json_lines, json.dumps])
def test_memory_does_not_grow_with_the_file(tmp_path, save):
    path = tmp_path / "rows"
    path.write_text(save([ROWS[0] | {"completion": "x" * 4000}] * 2500))
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path, REQUIRED))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 2500
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"target": "A", "refe\n' + json_lines(), "line 1: the JSON stops"),
        (json_lines() + "[1]\n", "line 3: a row is a JSON object"),
        (json_lines() + '{"target": "A"}\n', "line 3: the row has no 'references', nor 'comp"),
        (table() + "A,B,C,D\n", "line 6: 4 cells under 3 column names"),
        (table() + "Total\n", "line 6: the row has no 'references'"),
        (table() + "A,B,#NAME?\n", "line 6: completion holds the spreadsheet error"),
        (
            workbook(a=[HEADER, *map(cells, ROWS), ["A", "B", "x" * 40_000]]),
            "row 4: a cell was cut",
        ),
    ],
    ids=range(7),
)
def test_a_bad_row_raises_or_is_skipped(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
    errors = []
    assert plain(read(content, on_bad_row=errors.append)) == ROWS
    assert len(errors) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("[]", "has no rows"),
        (table([]), "has no rows"),
        (
            "Title\ntarget,refs,completion\n",
            "no column named 'references'. Found: 'target', 'refs'",
        ),
        (table() + 'A,B,"open\nC,D,E\n', "line 6: a quoted cell is not closed"),
        (json.dumps(ROWS, indent=1)[:-2], "stops before it is complete"),
        (json.dumps(ROWS).replace("}, {", "} {"), "a comma is missing"),
        (gzip.compress(json_lines().encode())[:-12], "damaged or cut short"),
        (parquet()[:-20], "not a readable Parquet file"),
        (workbook()[:-40], "not a readable Excel workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), r"old \(\.xls\)"),
    ],
    ids=range(11),
)
def test_a_fault_of_the_whole_file_is_never_skipped(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, on_bad_row=lambda error: None)


def test_a_doubled_column_is_refused_only_when_it_is_read(read):
    (row,) = read("target,note,Note\nBaO,a,b\n", ["target"])
    assert row.text("target") == "BaO"
    with pytest.raises(InputError, match="line 2: more than one column is named 'note'"):
        row.get("note")


def test_whole_numbers(read):
    (row,) = read("a,b,c,d\n12,12.0,,1.200\n", ["a"])
    assert [row.integer(name) for name in "abc"] == [12, 12, None]
    with pytest.raises(InputError, match="d should be a whole number"):
        row.integer("d")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: no such file"):
        next(read_rows(tmp_path / "gone.csv"))
    with pytest.raises(InputError, match="is a folder"):
        next(read_rows(tmp_path))


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, synreason.files.reading, synreason.files.row_writing;"
        "print({'pyarrow', 'openpyxl', 'numpy', 'pandas', 'ftfy', 'xopen', 'pooch', 'ruamel',"
        " 'safer', 'filelock'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
