from synreason import normalize
from synreason.rlef import prepare, read_split
from synreason.scoring.precedents import sets_in

RECIPES = """target,precursors,split
BaTiO3,BaO2 + TiO2,train
Ba2TiO4,BaO2 + TiO2,train
BaZrO3,BaCO3 + ZrO2,train
SrTiO3,SrCO3 + TiO2,train
BaHfO3,Ba(NO3)2 + HfO2,test
"""


def test_a_rows_precedents_come_from_other_training_systems_alone(tmp_path):
    (tmp_path / "recipes.csv").write_text(RECIPES)
    prepare(tmp_path / "data", sources=[tmp_path / "recipes.csv"])
    examples = [*read_split(tmp_path / "data", "train"), *read_split(tmp_path / "data", "test")]
    likeliest = {e.target: set(map(normalize, sets_in(e.precedents)[0])) for e in examples}
    assert likeliest["BaTiO3"] == {normalize("BaCO3"), normalize("TiO2")}
    assert normalize("BaO2") in likeliest["BaZrO3"]
    assert normalize("Ba(NO3)2") not in likeliest["BaHfO3"]
