from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synreason import Formula, Scorer, balance, normalize
from synreason.chemistry.equation import balance_fault
from synreason.chemistry.proportions import NO_PROPORTIONS
from synreason.chemistry.sources import VOLATILE_ELEMENTS, foreign_elements, missing_elements
from synreason.rewards.checks import Balanced
from synreason.rlef.dataset.examples import read_split


def recipe(text):
    target, *precursors = map(normalize, text.split())
    return precursors, target


def atoms(side):
    total = Counter()
    for formula, moles in side.items():
        assert moles > 0
        for symbol, amount in formula.elements.items():
            total[symbol] += moles * amount
    return total


def assert_sound(equation, precursors, volatile=VOLATILE_ELEMENTS):
    assert atoms(equation.reactants) == atoms({equation.target: 1}) + atoms(equation.by_products)
    assert atoms(equation.by_products).keys() <= volatile
    assert {p for p in precursors if p.elements.keys() - volatile} <= equation.reactants.keys()
    assert equation.reactants.keys() <= {*precursors, normalize("O2")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BaTiO3 BaCO3 TiO2", "BaCO3 + TiO2 -> BaTiO3 + CO2"),
        ("BaTiO3 BaCO3 TiO2 O2 H2O N2 Ar", "BaCO3 + TiO2 -> BaTiO3 + CO2"),
        ("LiCoO2 Li2CO3 Co3O4", "0.5 Li2CO3 + 1/3 Co3O4 + 1/12 O2 -> LiCoO2 + 0.5 CO2"),
        ("SrO Sr(NO3)2", "Sr(NO3)2 -> SrO + 2 NO2 + 0.5 O2"),
        ("V2O5 NH4VO3", "2 NH4VO3 -> V2O5 + 2 NH3 + H2O"),
        ("BaTi2O5 BaTiO3 TiO2", "BaTiO3 + TiO2 -> BaTi2O5"),
        ("LaFeAsO LaAs Fe Fe2O3", "LaAs + 1/3 Fe + 1/3 Fe2O3 -> LaFeAsO"),
        ("Ti3SiC2 Ti SiC C", "3 Ti + SiC + C -> Ti3SiC2"),
        ("Ti5C Ti TiC", "4 Ti + TiC -> Ti5C"),
        ("TiB2 TiH2 B", "TiH2 + 2 B -> TiB2 + H2"),
        ("AlN Al NH3", "Al + NH3 -> AlN + 1.5 H2"),
        ("ZnO ZnO2 C6H8O7", "ZnO2 + C6H8O7 + 4 O2 -> ZnO + 6 CO2 + 4 H2O"),
        ("SiC SiO2 C", "SiO2 + 3 C -> SiC + 2 CO"),
        ("AlN Al2O3 C N2", "0.5 Al2O3 + 1.5 C + 0.5 N2 -> AlN + 1.5 CO"),
        ("TiB2 TiO2 B4C C", "TiO2 + 0.5 B4C + 1.5 C -> TiB2 + 2 CO"),
        ("Li2S Li2SO4 H2", "Li2SO4 + 4 H2 -> Li2S + 4 H2O"),
        ("Fe3O4 Fe2O3 H2", "1.5 Fe2O3 + 0.5 H2 -> Fe3O4 + 0.5 H2O"),
        ("Fe Fe2O3 CO", "0.5 Fe2O3 + 1.5 CO -> Fe + 1.5 CO2"),
        ("Fe Fe2O3 CH4", "0.5 Fe2O3 + 0.5 CH4 -> Fe + 0.5 CO + H2O"),
        ("LiFePO4 Li2CO3 FePO4 C", "0.5 Li2CO3 + FePO4 + 0.25 C -> LiFePO4 + 0.75 CO2"),
        ("CeO2 (NH4)2Ce(NO3)6", "(NH4)2Ce(NO3)6 -> CeO2 + 2 NH3 + H2O + 6 NO2 + 1.5 O2"),
        ("WO3 (NH4)6H2W12O40", "1/12 (NH4)6H2W12O40 -> WO3 + 0.5 NH3 + 1/3 H2O"),
        ("C3N4 C3H6N6", "C3H6N6 -> C3N4 + 2 NH3"),
        ("Al2O3·xH2O Al(OH)3", "2 Al(OH)3 + x H2O -> Al2O3·xH2O + 3 H2O"),
        ("ZrO2 ZrO(NO3)2·xH2O", "ZrO(NO3)2·xH2O -> ZrO2 + 2 NO2 + 0.5 O2 + x H2O"),
        (
            "Ca2Al2Si2O9 CaSiO3 CaAl2O4 Al2SiO5",
            "1.5 CaSiO3 + 0.5 CaAl2O4 + 0.5 Al2SiO5 -> Ca2Al2Si2O9",
        ),
    ],
)
def test_equations(text, expected):
    precursors, target = recipe(text)
    assert Balanced().verdict(frozenset(precursors), target).passed
    assert str(balance(precursors, target)) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("BaTiO3 BaCO3", "no source of Ti"),
        ("AlN Al", "no source of N"),
        ("BaTiO3 BaCO3 TiO2 NaCl", "Cl, Na cannot leave as a gas"),
        ("BaTiO3 BaTi2O5 TiO2", NO_PROPORTIONS),
        ("BaTiO3 BaTiO3 TiO2", NO_PROPORTIONS),
        ("CaAl2Si2O8 CaSiO3 CaAl2O4 Al2SiO5", NO_PROPORTIONS),
        ("Ca4GeN4 Ca2GeN2 Ca", NO_PROPORTIONS),
    ],
)
def test_reasons_for_not_balancing(text, reason):
    precursors, target = recipe(text)
    assert Balanced().verdict(frozenset(precursors), target) == (False, reason)
    assert balance(precursors, target) is None


def test_amounts_that_could_be_chosen_otherwise_are_marked():
    precursors, target = recipe("BaTiO3 BaCO3 BaO TiO2 C6H8O7")
    assert set(map(str, balance(precursors, target).adjustable)) == {"BaCO3", "BaO", "C6H8O7"}


@pytest.mark.parametrize(
    ("text", "adjustable"),
    [("Ti3AlC2 Ti Al C", set()), ("BN H3BO3 CO(NH2)2 Ar", set()), ("SiC SiO2 C", {"C"})],
)
def test_an_amount_that_the_target_sets_is_no_choice(text, adjustable):
    assert set(map(str, balance(*recipe(text)).adjustable)) == adjustable


def test_a_precursor_listed_twice_counts_once():
    assert str(balance(*recipe("BaTiO3 BaCO3 BaCO3 TiO2"))) == "BaCO3 + TiO2 -> BaTiO3 + CO2"


def test_carbon_that_may_not_leave_reduces_nothing():
    assert str(balance(*recipe("SiC SiO2 C"), volatile=())) == "SiO2 + C -> SiC + O2"


def test_more_elements_can_be_declared_volatile():
    precursors, target = recipe("BaTiO3 BaCl2·2H2O TiOSO4")
    volatile = VOLATILE_ELEMENTS | {"Cl", "S"}
    assert Balanced(volatile=volatile).verdict(frozenset(precursors), target).passed
    assert str(balance(precursors, target, volatile)).endswith("2 HCl + H2O + SO2 + 0.5 O2")


def test_a_trace_dopant_is_still_consumed():
    precursors, target = recipe("Y1.9999999Eu0.0000001O3 Y2O3 Eu2O3 YEuO3")
    assert_sound(balance(precursors, target), precursors)


def test_several_volatile_elements_may_be_in_short_supply_at_once():
    precursors, target = recipe(
        "C13/12N29/12Cl487/30Al89/12Li9.6O1.5Ti115/6H0.5Ar5/27Ba7/18"
        " C1/3N3Cl0.7Al3 Li0.7O1/3Cl3Ti3 C2HTiO1/3 Li3Ar1/3Ba0.7 Li1/3 NLi3Ti4Al4"
    )
    volatile = VOLATILE_ELEMENTS | {"Cl", "S"}
    assert_sound(balance(precursors, target, volatile), precursors, volatile)


def test_as_a_constraint_it_blanks_a_set_that_cannot_balance():
    scorer = Scorer(terms=["coverage"], constraints=["balanced"])
    sets = [["BaTi2O5", "TiO2"], ["BaO", "TiO2"]]
    assert scorer.score_sets(sets, [], "BaTiO3").reward == 0.5


formulas = st.dictionaries(
    st.sampled_from(["Ba", "Ti", "Al", "O", "C", "N", "H"]),
    st.integers(1, 6) | st.sampled_from([0.25, 1.3]),
    min_size=1,
    max_size=4,
).map(Formula)
precursor_lists = st.lists(formulas, min_size=1, max_size=5, unique=True)


@given(precursor_lists, formulas)
def test_the_verdict_and_the_equation_agree(precursors, target):
    equation = balance(precursors, target)
    assert (equation is None) == (balance_fault(precursors, target) is not None)
    if equation:
        assert not missing_elements(precursors, target)
        assert_sound(equation, precursors)


@given(precursor_lists, st.data())
def test_any_mixture_of_precursors_balances(precursors, data):
    amounts = {p: Fraction(data.draw(st.integers(1, 40)), 8) for p in precursors}
    target = Formula(atoms(amounts))
    assert balance_fault(precursors, target) is None
    assert_sound(balance(precursors, target), precursors)


def test_real_recipes_balance(dataset_dir):
    read = Scorer().read_target
    recipes = [
        ([normalize(text) for text in reference], read(example.target).formula)
        for example in read_split(dataset_dir, "validation")
        for reference in example.references
    ]
    clean = [(p, target) for p, target in recipes if not foreign_elements(p, target)]
    equations = [(equation, p) for p, target in clean if (equation := balance(p, target))]
    assert len(equations) >= 0.93 * len(clean) > 0
    for equation, precursors in equations:
        assert_sound(equation, precursors)
