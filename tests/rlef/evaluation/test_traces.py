import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason.rlef.evaluation.traces import measure_trace, trace_of

FENCE = '```python\n[["BaCO3", "TiO2"]]\n```'


@pytest.mark.parametrize(
    ("completion", "words"),
    [
        (f"<think>one</think>two\n{FENCE}\nafter", ["one", "two"]),
        (f"one</think>{FENCE}", ["one"]),
        (f"one two\n{FENCE}", ["one", "two"]),
        ("<think>one</think>1. BaO + TiO2", ["one"]),
        ("<think>one two", ["one", "two"]),
        ('one\n```python\n[["Ba', ["one"]),
        (FENCE, []),
    ],
)
def test_the_trace_is_what_comes_before_the_answer(completion, words):
    assert trace_of(completion).split() == words


@pytest.mark.parametrize(
    ("measure", "text", "count"),
    [
        ("formulas", "Mix BaCO3 and TiO2, then more TiO2.", 3),
        ("formulas", "Use Ba(NO₃)₂, (NH4)2HPO4 (or KOH), **LiOH·H2O** and $\\text{La}_2O_3$", 5),
        ("formulas", "an oxide (TiO2) or a salt (e.g. Ba(NO3)2). BaO+TiO2 under O2", 5),
        ("formulas", "BaO + TiO2 -> BaTiO3, a TiO2-based route", 4),
        ("formulas", "OK, In short I think NO3- IS Ba2+ or Fe(III). Titania, UV, XRD, Ba-Ti-O", 0),
        ("methods", "Solid-state, sol–gel or hydrothermal; co-precipitation, then calcined.", 5),
        ("methods", "The solid is in a gel state.", 0),
        ("oxidation_states", "Ti4+, Ba²⁺, O2-, Li+ and Fe^{3+}.", 5),
        ("oxidation_states", "iron(III), Mn (IV), Ti is +4, oxygen -2, La is 3+, trivalent", 6),
        ("oxidation_states", "BaCO3+TiO2, BaO +2 H2O, 2-5 sets, Ba-O, costs +5%, -0.5 eV", 0),
        ("elements", "Barium, Ba2+, TiO2 and Fe(III)", 4),
        ("elements", "In air at 900 °C or 1200 K, I think this can lead to it. As said. He", 0),
        ("elements", "In3+, lead and K", 3),
        ("precursor_types", "Oxides, a carbonate, titanium dioxide, isopropoxide; oxidation", 4),
        ("repetition", "a b c d a b c d", pytest.approx(1 / 5)),
        ("words", "one two\nthree", 3),
    ],
)
def test_mentions(measure, text, count):
    assert getattr(measure_trace(text), measure) == count


@given(st.text(alphabet="BaOI2()[]+-.· `\n", max_size=40) | st.text(max_size=40))
def test_any_text_can_be_measured(text):
    assert min(measure_trace(text)) >= 0
