"""The presets `lab` and `conditions`."""

import json
import math

import pytest

from synreason import Conditions, ConfigError, Reference, Scorer, score

CARBONATE, OXIDE, NITRATE = (["BaCO3", "TiO2"], ["BaO", "TiO2"], ["Ba(NO3)2", "TiO2"])
UNTRIED = ["Ba(OH)2", "TiO2"]
SHEET = [
    Reference(CARBONATE, outcome="failed", conditions=Conditions(600, "air")),
    Reference(CARBONATE, yield_fraction=0.9, conditions=Conditions(900, "air")),
    Reference(OXIDE, yield_fraction=0.3),
    Reference(NITRATE, outcome="failed"),
]


def fenced(*items):
    return f"```python\n{json.dumps(items)}\n```"


def fired(precursors, temperature=None, atmosphere=None):
    return {"precursors": precursors, "temperature_c": temperature, "atmosphere": atmosphere}


def paid(references, *items, preset="conditions"):
    return score(fenced(*items), references, "BaTiO3", preset)


def papers(*conditions):
    return [Reference(CARBONATE, conditions=Conditions(*each)) for each in conditions]


@pytest.mark.parametrize(
    "preset", ["paper", "lenient", "constrained", "shaped", "lab", "conditions", "precedent"]
)
def test_no_preset_pays_a_failure(preset):
    row = {"references": SHEET, "precedents": "Ba(NO3)2 + TiO2: 0.9"}
    failure, nonsense = (paid(row, each, preset=preset) for each in (NITRATE, ["no formula"]))
    assert failure.rank is None
    assert failure.reward <= nonsense.reward


@pytest.mark.parametrize(
    ("sets", "reward"),
    [
        ([CARBONATE], 0.9),
        ([OXIDE], 0.3),
        ([OXIDE, CARBONATE], 0.45),
        ([UNTRIED, UNTRIED, OXIDE], 0.1),
        ([UNTRIED], 0),
    ],
)
def test_lab_pays_the_best_yield_over_its_place(sets, reward):
    assert paid(SHEET, *sets, preset="lab").reward == pytest.approx(reward)


@pytest.mark.parametrize("references", [SHEET, SHEET[3:]], ids=["some worked", "none worked"])
def test_lab_puts_a_failure_below_an_untried_set(references):
    lists = ([NITRATE, UNTRIED], [UNTRIED, NITRATE], [UNTRIED, ["BaO2", "TiO2"]])
    first, second, never = (paid(references, *each, preset="lab").reward for each in lists)
    assert first < second < never == 0


def test_lab_pays_plain_references_as_the_paper_does():
    assert paid([CARBONATE], OXIDE, CARBONATE, preset="lab").reward == 0.5


def test_the_temperature_earns_a_gaussian_averaged_over_the_papers():
    terms = paid(papers((900,), (1100,)), fired(OXIDE, 900), fired(CARBONATE, 900)).components
    assert terms["reciprocal_rank"] == 0.5
    assert terms["temperature"] == pytest.approx((1 + math.exp(-2)) / 2 / 2)


def test_only_the_matched_set_is_paid_for_its_conditions():
    assert paid(papers((900, "air")), fired(OXIDE, 900, "air")).reward == 0


@pytest.mark.parametrize("written", [900, 900.0, "900", "900 °C"])
def test_one_temperature_in_any_spelling(written):
    assert paid(papers((900,)), fired(CARBONATE, written)).components["temperature"] == 1


@pytest.mark.parametrize("written", [[900, 1200], "800-1000", "900 K", True, None, float("nan")])
def test_anything_but_one_temperature_earns_the_rank_alone(written):
    assert paid(papers((900,)), fired(CARBONATE, written)).reward == 1


def test_listing_a_set_again_gains_nothing():
    again = [fired(CARBONATE, 500, "inert"), fired(CARBONATE[::-1], 900, "air")]
    known = papers((900, "air"))
    assert paid(known, *again).reward == paid(known, again[0]).reward


def test_every_constant_atmosphere_earns_alike_on_the_literatures_mix():
    mix = {"air": 74, "Ar": 11, "5% H2/Ar": 9, "O2": 6}
    known = papers(*((None, gas) for gas, count in mix.items() for _ in range(count)))
    kinds = ("air", "inert", "reducing", "oxygen")
    earned = [paid(known, fired(CARBONATE, None, kind)).components["atmosphere"] for kind in kinds]
    assert earned == pytest.approx([0.06] * 4)


def test_a_known_failure_at_those_conditions_earns_none_of_the_bonus():
    cold, hot = (paid(SHEET, fired(CARBONATE, degrees, "air")) for degrees in (650, 850))
    assert (cold.components["temperature"], cold.components["atmosphere"]) == (0, 0)
    assert hot.components["temperature"] > 0.8 and hot.components["atmosphere"] > 0


def test_a_parser_that_reads_no_conditions_is_refused():
    with pytest.raises(ConfigError, match="reads no temperature"):
        Scorer("conditions", parser="fenced")


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        ("Air", "air"),
        ("20% O2 in N2", "air"),
        ("flowing O₂", "oxygen"),
        ("Ar", "inert"),
        ("oxygen-free N2", "inert"),
        ("vacuum", "inert"),
        ("5% H2/Ar", "reducing"),
        ("CO2", "co2"),
    ],
)
def test_kinds_of_atmosphere(written, kind):
    assert Conditions(atmosphere=written).atmosphere_kind == kind
