import pickle

import pytest

from synreason import FormulaError, FormulaReader, Scorer, normalize


def test_a_set_holds_each_precursor_once_and_one_bad_entry_spoils_it():
    reader = FormulaReader()
    for _ in range(2):
        assert reader.read_set(["TiO2", "rutile", "BaO"]) == {normalize("TiO2"), normalize("BaO")}
        with pytest.raises(FormulaError, match="iron oxide"):
            reader.read_set(["TiO2", "iron oxide"])


def test_a_scorers_reader_has_its_normalizers():
    with pytest.raises(FormulaError):
        Scorer(normalizers=["spelling"]).reader.read("titania")


@pytest.mark.parametrize("copy", [lambda each: each, lambda each: pickle.loads(pickle.dumps(each))])
def test_only_the_stored_reader_takes_a_slip_as_written(copy):
    reader = FormulaReader()
    stored = copy(reader.stored)
    (slip,) = stored.read_set(["Li3Po4"])
    assert slip.elements == {"Li": 3, "Po": 4}
    assert stored.read_target("Li3Po4", quiet=True).formula == slip
    for read, given in ((reader.read, "Li3Po4"), (copy(reader).read_set, ["Li3Po4"])):
        with pytest.raises(FormulaError, match="polonium"):
            read(given)


def test_a_quiet_reading_leaves_the_notice_for_a_later_one(caplog):
    reader = FormulaReader()
    reading = reader.read_target("LiFePO4/C", quiet=True)
    assert not caplog.messages
    assert reader.read_target("LiFePO4/C") == reading
    assert caplog.messages == ["The target LiFePO4/C: its carbon is left out."]
