import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason import InputError
from synreason.files.cells import read_set, read_sets

ONE = [["BaCO3", "TiO2"]]
TWO = [["BaCO3", "TiO2"], ["BaO", "TiO2"]]


@pytest.mark.parametrize(
    "cell",
    [
        "BaCO3 + TiO2",
        "BaCO3+TiO2",
        "BaCO3,TiO2",
        " BaCO3; TiO2; ",
        "BaCO3\nTiO2",
        "BaCO3,\nTiO2",
        "BaCO3\n+ TiO2",
        "BaCO3 and TiO2",
        "BaCO3，TiO2",
        "[BaCO3, TiO2]",
        "[[BaCO3, TiO2]]",
        "{BaCO3, TiO2}",
        '["BaCO3", "TiO2"]',
        '[["BaCO3", "TiO2"]]',
        '"BaCO3", "TiO2"',
        "('BaCO3', 'TiO2',)",
        "['BaCO3' 'TiO2']",
        "[“BaCO3”, “TiO2”]",
        ["BaCO3", "TiO2"],
        ["BaCO3 + TiO2"],
        (("BaCO3", "TiO2"),),
        np.array(["BaCO3", "TiO2"]),
    ],
)
def test_one_set(cell):
    assert read_sets(cell) == ONE
    assert read_set(cell) == ONE[0]


@pytest.mark.parametrize(
    "cell",
    [
        json.dumps(TWO),
        repr(TWO),
        "BaCO3 + TiO2; BaO + TiO2",
        "BaCO3 + TiO2, BaO + TiO2",
        "BaCO3, TiO2; BaO, TiO2",
        "BaCO3, TiO2;\nBaO, TiO2",
        "BaCO3; TiO2 | BaO; TiO2",
        "BaCO3 + TiO2\nBaO + TiO2\n",
        "[[BaCO3, TiO2], [BaO, TiO2]]",
        "(BaCO3 + TiO2); (BaO + TiO2)",
        "[array(['BaCO3', 'TiO2'], dtype=object)\n array(['BaO', 'TiO2'], dtype='<U4')]",
        ["BaCO3 + TiO2", "BaO + TiO2"],
        np.array([np.array(TWO[0]), np.array(TWO[1])], dtype=object),
    ],
)
def test_two_sets(cell):
    assert read_sets(cell) == TWO
    with pytest.raises(InputError, match="2 precursor sets where one belongs"):
        read_set(cell)


@pytest.mark.parametrize(
    "entry",
    [
        "(NH4)2HPO4",
        "[Co(NH3)6]Cl3",
        "[Cu(acac)2]",
        "(NH4)2[Ce(NO3)6]",
        "BaCO3 (99.9%, Aldrich)",
        "(Ba,Sr)CO3",
        "LiOH&middot;H2O",
        r"LiOH\,\cdot\,H_2O",
        "ZnO 99+%",
    ],
)
@pytest.mark.parametrize("separator", [" + ", ", ", ";"])
def test_punctuation_inside_a_precursor_does_not_split_it(entry, separator):
    assert read_set(f"{entry}{separator}TiO2") == [entry, "TiO2"]
    assert read_set(f"TiO2{separator}{entry}") == ["TiO2", entry]


def test_a_decimal_comma_stays_when_something_else_separates():
    assert read_set("CaSO4·0,5H2O + TiO2") == ["CaSO4·0,5H2O", "TiO2"]


def test_a_bar_allows_a_set_of_one():
    assert read_sets("BaTiO(C2O4)2 | BaO + TiO2") == [["BaTiO(C2O4)2"], ["BaO", "TiO2"]]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("BaCO3 + TiO2, BaO", "one set or several"),
        ("BaCO3, BaO + TiO2", "one set or several"),
        ("BaCO3 | TiO2", "one set or several"),
        ("[[BaCO3], [TiO2]]", "one set or several"),
        ("[BaCO3, TiO2], BaO", "one set or several"),
        (["BaCO3 + TiO2", "BaO"], "one set or several"),
        ("A + B, C; D + E", "mixes"),
        ([["BaCO3"], "TiO2"], "mixes sets with lone precursors"),
        ("Fe2O3,2Li2CO3", "decimal comma or a separator"),
        ("BaCO3 +", "plus sign with no precursor"),
        ("BaCO3 + + TiO2", "plus sign with no precursor"),
        ("Ba(NO3 + TiO2", "don't pair up"),
        ('[["BaCO3", "TiO2"]', "broken at its end"),
        ("['BaO' ... 'TiO2']", "broken at"),
        ([[["BaO"]]], "where one precursor belongs"),
        ({"a": 1}, "not a list"),
        (7, "not a list"),
    ],
)
def test_an_unclear_cell_is_refused_with_its_cause(cell, cause):
    with pytest.raises(InputError, match=cause):
        read_sets(cell)


@pytest.mark.parametrize("cell", [None, "", "  ", float("nan"), "[]", [], "[ ]"])
def test_an_empty_cell_has_no_sets(cell):
    assert read_sets(cell) == []


def test_empty_sets_and_nulls_keep_their_place():
    assert read_sets([[], None, ["BaO", None, 3]]) == [[], [], ["BaO", "", "3"]]


@given(st.text(alphabet="[](){}'\",;+|\n A2", max_size=30) | st.text(max_size=30))
def test_any_text_gives_sets_of_strings_or_an_input_error(text):
    try:
        sets = read_sets(text)
    except InputError:
        return
    assert all(isinstance(entry, str) for entries in sets for entry in entries)
