import pickle

import pytest

from synreason import ConfigError, FormulaError, FormulaReader, normalize


@pytest.mark.parametrize("entries", ["CO", "BaCO3", [None], [["CO"]], ["C", "O", "N", 1]])
def test_a_set_is_a_list_of_strings(entries):
    reader = FormulaReader()
    assert reader.read_set(["C", "O"]) == {normalize("C"), normalize("O")}
    with pytest.raises(FormulaError, match="a list of strings"):
        reader.read_set(entries)


def test_other_wrong_arguments_are_named():
    with pytest.raises(FormulaError, match="must be a string"):
        FormulaReader().read_target(float("nan"))
    with pytest.raises(ConfigError, match="Scorer"):
        FormulaReader(["verbatim"])


def test_only_the_stored_reader_takes_a_slip():
    reader = FormulaReader()
    stored = pickle.loads(pickle.dumps(reader.stored))
    assert "Po" in stored.read("Li3Po4").elements and reader.stored.read_set(["Li3Po4"])
    with pytest.raises(FormulaError):
        reader.read_set(["Li3Po4"])
