import json
import lzma

import openpyxl
import pytest

from synreason import InputError
from synreason.tables.recipes import read_recipes

REACTION = {
    "doi": "10.1/a",
    "target": {"material_string": "BaTiO3", "composition": [{"formula": "BaTiO3"}]},
    "precursors": [{"material_string": "BaCO3"}, {"material_string": "TiO2"}],
}
EXPECTED = ("BaTiO3", ("BaCO3", "TiO2"), "10.1/a")


def recipes_in(path):
    return [(each.target, each.precursors, each.doi) for each in read_recipes(path)]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"release_date": "2030-01-01", "reactions": [REACTION] * 2}),
        json.dumps([REACTION] * 2, indent=2),
        "\ufeff" + json.dumps([REACTION] * 2),
        f"{json.dumps(REACTION)}\n" * 2,
    ],
    ids=["wrapped", "bare list", "byte order mark", "one a line"],
)
@pytest.mark.parametrize("pack", [bytes, lzma.compress])
def test_every_layout_of_a_release(tmp_path, text, pack):
    path = tmp_path / "release"
    path.write_bytes(pack(text.encode()))
    assert recipes_in(path) == [EXPECTED] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps([REACTION] * 2)[:-30], "reaction 2: damaged JSON"),
        (json.dumps([REACTION, {"target": "BaTiO3"}]), "reaction 2: needs a target"),
    ],
)
def test_a_damaged_release_names_the_reaction(tmp_path, text, cause):
    path = tmp_path / "release.json"
    path.write_text(text)
    with pytest.raises(InputError, match=cause):
        recipes_in(path)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("target,precursors,doi\nBaTiO3,BaCO3 + TiO2,10.1/a\n", "utf-8"),
        ("Our recipes\r\n\r\n Target ;Precursors;DOI\r\nBaTiO3;BaCO3, TiO2;10.1/a\r\n", "utf-16"),
        ("Product,Precursor 1,Precursor 2,Precursor 3,DOI\nBaTiO3,BaCO3,TiO2,,10.1/a\n", "cp1252"),
        ("target,precursor1,precursor2,precursor3,doi\nBaTiO3,BaCO3,-,TiO2,10.1/a\n", "utf-8-sig"),
        ("target,precursor1,precursor2,references,doi\nBaTiO3,BaCO3,TiO2,Li 2019,10.1/a", "utf-8"),
        ("target,precursor1,precursor2,precursor3,doi\nBaTiO3,BaCO3,TiO2,N/A,10.1/a\n", "utf-8"),
        ('{"target": "BaTiO3", "precursors": ["BaCO3", "TiO2"], "doi": "10.1/a"}\n', "utf-8"),
        ('{"target": "BaTiO3", "references": [["BaCO3", "TiO2"]], "doi": "10.1/a"}\n', "utf-8"),
    ],
)
def test_a_table_as_people_save_it(tmp_path, text, encoding):
    path = tmp_path / "lab"
    path.write_bytes(text.encode(encoding))
    assert recipes_in(path) == [EXPECTED]


def test_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Target", "Precursors", "DOI"])
    workbook.active.append(["BaTiO3", "BaCO3; TiO2", "10.1/a"])
    workbook.save(tmp_path / "lab.xlsx")
    assert recipes_in(tmp_path / "lab.xlsx") == [EXPECTED]


def test_a_table_without_precursors_says_which_column_it_needs(tmp_path):
    path = tmp_path / "lab.csv"
    path.write_text("target,notes\nBaTiO3,white\n")
    with pytest.raises(InputError, match="precursors"):
        recipes_in(path)
