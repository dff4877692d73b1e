from pathlib import Path

import pytest

from synreason import InputError
from synreason.rlef.dataset.examples import Example, read_examples, read_split, sample


def test_version_1_opens():
    references = (("BaCO3", "TiO2"), ("BaO", "TiO2"))
    assert read_split(Path(__file__).parent / "version_1", "train") == [
        Example("BaTiO3", references, "Ba-O-Ti", (2, 1), (("10.1/a",), ()))
    ]


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="newer"):
        read_split(tmp_path, "train")


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="synreason data prepare"):
        read_split(tmp_path, "train")


def test_a_table_of_targets_needs_no_references(tmp_path):
    path = tmp_path / "targets.csv"
    path.write_text("Target,Precursors\nZnO,\n0.5MgO-0.5NiO,MgO + NiO\n")
    assert read_examples(path) == [
        Example("ZnO", (), "O-Zn"),
        Example("0.5MgO·0.5NiO", (("MgO", "NiO"),), "Mg-Ni-O"),
    ]


@pytest.mark.parametrize("row", ["Ce1-xGdxO2,CeO2", "ZnO,Qq2O3"])
def test_a_bad_row_is_named(tmp_path, row):
    path = tmp_path / "targets.csv"
    path.write_text(f"target,precursors\nZnO,Zn\n{row}\n")
    with pytest.raises(InputError, match="line 3"):
        read_examples(path)


def test_samples_are_seeded_and_nested():
    examples = [Example(f"TiO{n}", (), "O-Ti") for n in range(50)]
    assert len(sample(examples, 5, 0)) == 5
    assert set(sample(examples, 5, 0)) < set(sample(examples, 20, 0))
    assert sample(examples, 5, 0) != sample(examples, 5, 1)
    assert sample(examples, 99, 0) == examples
