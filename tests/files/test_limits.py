import io
import json
import zipfile
from itertools import islice

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from synreason import ConfigError, InputError
from synreason.files.reading import read_rows
from synreason.files.settings import read_settings
from synreason.tables.recipes import read_recipes

LONG = "x" * 2_000_000


def repeated(count):
    return pa.DictionaryArray.from_arrays(pa.array([0] * count, pa.int32()), [LONG])


def write_parquet(path, column, **options):
    options = {"compression": "zstd", "store_schema": False, "write_statistics": False} | options
    pq.write_table(pa.table({"a": column}), path, **options)
    return path


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_rows_that_repeat_a_long_text_are_unpacked_a_few_at_a_time(tmp_path, nested):
    offsets = [0] * 200 + list(range(1, 129))
    column = pa.ListArray.from_arrays(offsets, repeated(128)) if nested else repeated(128)
    before = pa.total_allocated_bytes()
    sizes = [
        pa.total_allocated_bytes() - before
        for row in read_rows(write_parquet(tmp_path / "a", column))
        if row.get("a") == ([LONG] if nested else LONG)
    ]
    assert len(sizes) == 128
    assert max(sizes) < 64_000_000


def test_a_parquet_row_past_the_cap_is_refused(tmp_path):
    path = write_parquet(tmp_path / "a", pa.ListArray.from_arrays([0, 128], repeated(128)))
    with pytest.raises(InputError, match="from row 1: a row may unpack past the cap"):
        next(read_rows(path))


def test_parquet_that_packs_too_well_is_refused_unless_its_rows_are_small(tmp_path):
    path = write_parquet(tmp_path / "a", [f"{n}{LONG}" for n in range(20)])
    with pytest.raises(InputError, match="past the cap of 200 times their size"):
        next(read_rows(path))
    write_parquet(path, ["x" * 4000] * 10_000, use_dictionary=False)
    assert sum(1 for _ in read_rows(path)) == 10_000


def test_parquet_rows_are_numbered_across_groups(tmp_path):
    path = write_parquet(tmp_path / "a", ["A", None, "C", "D", "E"], row_group_size=2)
    numbers = {row.get("a"): row.number for row in read_rows(path)}
    assert numbers == {"A": 1, "C": 3, "D": 4, "E": 5}


def workbook(path, old, new, compression=zipfile.ZIP_DEFLATED):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["a"])
    book.active.append(["CELL"])
    book.save(saved)
    with zipfile.ZipFile(saved) as small, zipfile.ZipFile(path, "w", compression) as changed:
        for name in small.namelist():
            changed.writestr(name, small.read(name).replace(old, new))
    return path


@pytest.mark.parametrize(
    ("compression", "cause"),
    [(zipfile.ZIP_DEFLATED, "200 times their size"), (zipfile.ZIP_STORED, "longer than the cap")],
)
def test_a_huge_cell_is_refused(tmp_path, compression, cause):
    with pytest.raises(InputError, match=cause):
        next(read_rows(workbook(tmp_path / "a", b"CELL", b"x" * 33_000_000, compression)))


def test_a_sheet_ends_at_excels_last_row(tmp_path):
    (row,) = read_rows(workbook(tmp_path / "a", b'row r="2"', b'row r="1048576"'))
    assert row.number == 1_048_576
    with pytest.raises(InputError, match="sheet 'Sheet': a row is numbered past Excel's last"):
        next(read_rows(workbook(tmp_path / "a", b'row r="2"', b'row r="2000000000"')))


def test_merged_cells_cost_nothing_for_their_size_and_are_capped_in_number(tmp_path):
    def merging(cells, times):
        listed = b"</sheetData><mergeCells>%b</mergeCells>" % (
            b'<mergeCell ref="%b"/>' % cells * times
        )
        return workbook(tmp_path / "a", b"</sheetData>", listed)

    assert [row.get("a") for row in read_rows(merging(b"A2:XFD1048576", 1))] == ["CELL"]
    with pytest.raises(InputError, match="merged cells are past the cap"):
        next(read_rows(merging(b"A2:A3", 30_001)))


def test_streamed_items_are_capped_one_by_one(tmp_path):
    items = ["·" + "x" * 3_000_000] * 6 + ["x" * 20_000_000]
    reactions = [{"target": {"material_string": item}, "precursors": []} for item in items]
    text = json.dumps({"reactions": reactions}, ensure_ascii=False)
    (tmp_path / "a").write_text(text, "utf-8-sig")
    read = read_recipes(tmp_path / "a")
    assert [recipe.target for recipe in islice(read, 6)] == items[:6]
    with pytest.raises(InputError, match=r"reaction 7: .*longer than the cap"):
        next(read)


def doubling(step):
    return "a0: &a0 {k: 1}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {step.replace('@', f'*a{n}')}\n" for n in range(40)
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", doubling("[@, @]"), "with any aliases written out"),
        ("a.yaml", doubling("{<<: [@, @]}"), "with any aliases written out"),
        ("a.yaml", "a: &a [*a]", "nested too deeply"),
        ("a.yaml", "# " + "x" * 1_000_000, "longer than the cap"),
        ("a.toml", "a = " + "[" * 5000, "nested too deeply"),
        ("a.json", "[" * 500_000, "nested too deeply"),
        *((f"a.{kind}", text, "holds none") for kind in ("toml", "yaml") for text in ("", "# k\n")),
    ],
    ids=range(10),
)
def test_settings_that_are_empty_or_endless_are_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(ConfigError, match=cause):
        read_settings(tmp_path / name)
