"""Lists without brackets that a token limit cut off, in the shapes that SmolLM2 wrote."""

import pytest

from synreason import Scorer

LENIENT = Scorer("lenient", require_reasoning_end=False)
FIRST, SECOND = ["BaO", "TiO2"], ["BaCO3", "TiO2", "LiF"]
SHAPES = [
    "Here are two sets of precursors for making BaTiO3:\n\n1. BaO + TiO2\n2. BaCO3 + TiO2 + LiF",
    "1. **Oxides**:\n   - BaO\n   - TiO2\n\n2. **With a flux**:\n   - BaCO3\n   - TiO2\n   - LiF",
    "| Set | Precursors |\n|---|---|\n| 1 | BaO, TiO2 |\n| 2 | BaCO3, TiO2, LiF",
    "```python\n# Set 1: BaO + TiO2\n# Set 2: BaCO3 + TiO2 + LiF",
]


@pytest.mark.parametrize("reasoning", ["", "<think>Ba and Ti.</think>\n"])
@pytest.mark.parametrize("reply", SHAPES)
def test_no_cut_makes_a_hit_of_half_a_set(reply, reasoning):
    assert LENIENT.parse(reasoning + reply).sets == [FIRST, SECOND]
    for end in range(reply.index("BaCO3"), len(reply) + 1):
        cut = reasoning + reply[:end]
        assert LENIENT.score(cut, [["BaCO3", "TiO2"]], truncated=True).rank is None, cut
        assert LENIENT.score(cut, [FIRST], truncated=True).rank == 1, cut


def test_half_a_formula_is_not_another_formula():
    reply = "1. Ag2Pb2O5.87\n2. Ag2Pb2O5.8"
    assert LENIENT.parse(reply, truncated=True).sets == [["Ag2Pb2O5.87"]]
    assert LENIENT.credit(reply, [["Ag2Pb2O5.87"]], truncated=True).sets[0].gain == 1


@pytest.mark.parametrize(
    "last", ["BaCO3 + TiO2\n", "[BaCO3, TiO2]", "**BaCO3 + TiO2**: This is a", "BaCO3 + TiO2 → Ba"]
)
def test_a_set_that_has_ended_counts(last):
    assert LENIENT.score(f"1. BaO + TiO2\n2. {last}", [["BaCO3", "TiO2"]], truncated=True).rank == 2
