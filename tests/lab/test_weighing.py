import csv
import json

import pytest
from click.testing import CliRunner

from synreason import InputError, balance, verify
from synreason.cli.main import main

PURE = verify("AlPO4", ["Al2O3", "H3PO4"]).reactants[1].grams


def acid(text, **options):
    return verify("AlPO4", ["Al2O3", text], **options)


def run(*arguments):
    return CliRunner().invoke(main, ["verify", *map(str, arguments)])


@pytest.mark.parametrize(
    ("text", "factor"),
    [
        *(
            (text, 1 / 0.85)
            for text in (
                "H3PO4 (85%)",
                "H3PO4(85 %)",
                "H3PO4 85%",
                "85% H3PO4",
                "85 wt% H3PO4",
                "H3PO4, 85 wt.%",
                "H3PO4 [85% w/w]",
                "H3PO4 (85 % (w/w))",
                "H3PO4 (85 mass%)",
                "H3PO4 (85% by weight)",
                "H3PO4 (85 wt% in H2O)",
                "H3PO4 (aq, 85%, Sigma-Aldrich)",
                "H3PO4 (≥85%)",
                "H3PO4 (~85%)",
                "H3PO4 (85,0 %)",
                "H3PO4 (purity: 85%)",
                "H3PO4 (85% purity)",
                "H₃PO₄（85％）",
                r"$H_3PO_4$ (85\%)",
                "phosphoric acid (85 percent)",
                "85% phosphoric acid solution",
            )
        ),
        *(
            (text, 1.1)
            for text in (
                "H3PO4 (10% excess)",
                "H3PO4 (10 mol% excess)",
                "H3PO4 (10 wt% excess)",
                "H3PO4 (10% molar excess)",
                "H3PO4 (excess 10%)",
                "H3PO4 (excess: 10 %)",
                "H3PO4 (10% in excess)",
                "H3PO4 (in 10% excess)",
                "H3PO4 (10% extra)",
                "H3PO4 (+10%)",
                "H3PO4 (10% excess P)",
                "H3PO4 (10% P excess)",
                "H3PO4 (10% excess to make up for P loss)",
                "10% excess H3PO4",
                "H3PO4 10% Excess",
            )
        ),
        ("H3PO4 (50 wt% solution)", 2),
        ("H3PO4 (99+%)", 1 / 0.99),
        ("H3PO4 (99.5", 1 / 0.995),
        ("H3PO4 (85%, 10% excess)", 1.1 / 0.85),
        ("H3PO4 (10% excess) (85%)", 1.1 / 0.85),
        ("H3PO4 (85 wt% in water, 99.9% trace metals basis)", 1 / 0.85 / 0.999),
    ],
)
def test_labels_are_applied_and_shown(text, factor):
    result = acid(text)
    assert result.reactants[1].grams == pytest.approx(PURE * factor)
    assert "%" in result.reactants[1].note
    assert result.warning is None
    assert str(result.equation).startswith("0.5 Al2O3 + H3PO4 ->")


@pytest.mark.parametrize(("label", "percent"), [("3N", 99.9), ("4N5", 99.995), ("powder", None)])
def test_nines(label, percent):
    (oxide,) = verify("Al2O3", [f"Al(OH)3 ({label})"]).results()["reactants"]
    assert oxide["purity_percent"] == percent


@pytest.mark.parametrize(
    ("label", "said"),
    [
        ("80-85%", "range"),
        ("5–10% excess", "range"),
        ("85 ± 1 wt%", "range"),
        ("<90%", "upper bound"),
        ("10 vol%", "not by mass"),
        ("10% w/v", "not by mass"),
        ("5 mol%", "not by mass"),
        ("105%", "no purity"),
        ("0%", "no purity"),
        ("6 N", "normality"),
        ("6N", "normality"),
        ("slight excess", "no figure"),
        ("excess, 10%", "the purity or the excess"),
        ("50%, 85%", "two concentrations"),
        ("aq", "no concentration"),
        ("conc.", "no concentration"),
        ("2 M", "solute's"),
    ],
)
def test_a_label_that_cannot_be_applied_is_said(label, said):
    result = acid(f"H3PO4 ({label})")
    assert result.reactants[1].grams == PURE
    assert said in result.reactants[1].note
    assert said in result.warning


@pytest.mark.parametrize("label", ["2 M", "2 mol/L", "2000 mM solution"])
def test_a_molarity_gives_a_volume(label):
    assert "or 50.0000 mL at 2 M" in acid(f"H3PO4 ({label})", moles=0.1).reactants[1].note


@pytest.mark.parametrize("text", ["RuCl3 (40% Ru)", "Ni-20%Cr", "ZrO2 8 mol% Y2O3", "Ni 20% Cr"])
def test_a_share_of_something_else_is_refused(text):
    with pytest.raises(InputError, match="can't read"):
        verify("RuO2", [text])


@pytest.mark.parametrize(
    "text", ["(C2H5)3N", "Li3N", "Ca3N2", "MgO", "NH4NO3", "2CaO·SiO2", "Mo2N"]
)
def test_a_formula_is_no_label(text):
    assert not any(each.purity or each.doubts() for each in verify("CaO", [text]).reagents.values())


def test_ammonia_water_is_sold_by_its_nh3():
    assert "share of NH3" in verify("ZnO", "ZnCl2 + NH4OH (28%)").reactants[1].note


def test_options_do_what_labels_do():
    result = acid("H3PO4 (aq, excess)", purity={"phosphoric acid": 85}, excess={"H3PO4": "10%"})
    assert result.reactants == acid("H3PO4 (85%, 10% excess)").reactants
    assert result.warning is None


def test_a_label_outranks_an_option_and_says_so():
    result = acid("H3PO4 (50%)", purity={"H3PO4": 85})
    assert result.reactants[1].grams == pytest.approx(2 * PURE)
    assert "option's purity differs" in result.warning


@pytest.mark.parametrize(
    ("precursors", "said"),
    [
        (["BaO (90%)", "BaO (50%)", "B2O3"], "listed again"),
        (["BaO", "B2O3", "H2O (10% excess)"], "H2O takes no part"),
        (["BaO", "B2O3 (flux)"], "also a source"),
        (["BaO", "B2O3", "NaF (5 wt% flux)"], "the flux's share"),
    ],
)
def test_no_label_is_dropped(precursors, said):
    result = verify("BaB2O4", precursors)
    assert result.passed
    assert said in result.warning


def test_balance_says_that_it_weighs_nothing(caplog):
    assert balance(["Al2O3", "H3PO4 (85%)"], "AlPO4") == acid("H3PO4").equation
    assert "`verify` applies them" in caplog.text


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--purity=H3PO4=0.85", "in percent: write 85"),
        ("--purity=H3PO4=120", "at most 100"),
        ("--excess=H3PO4=nan", "is a percentage"),
        ("--excess=H3PO4", "PRECURSOR=PERCENT"),
        ("--excess=Li2CO3=5", "Li2CO3 is not among the precursors"),
        ("--ratio=H3PO4=0", "moles for one of the target"),
        ("--flux=NaCl (99%)", "name NaCl alone"),
        ("--flux=Xx", "flux: can't read"),
    ],
)
def test_a_bad_option_names_its_fault(option, message):
    result = run("AlPO4", "Al2O3", "H3PO4", option)
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_placeholder_is_marked_in_every_output(tmp_path):
    recipe = ("BaTiO3", "Ba(NO3)2", "TiO2", "citric acid")
    printed = run(*recipe)
    assert "placeholder" in printed.stdout.splitlines()[-2]
    assert "C6H8O7 is a placeholder" in printed.stderr
    reactants = json.loads(run(*recipe, "--json").stdout)["reactants"]
    assert [each["placeholder"] for each in reactants] == [False, False, True, False]
    (tmp_path / "in.csv").write_text(f"target,precursors\n{recipe[0]},{' + '.join(recipe[1:])}\n")
    run(tmp_path / "in.csv", "--out", tmp_path / "out.jsonl")
    assert "C6H8O7 (placeholder" in json.loads((tmp_path / "out.jsonl").read_text())["masses"]
    assert "placeholder" not in run(*recipe, "--ratio", "citric acid=1.5/metal").output


def test_a_files_cells_and_options_apply_row_by_row(tmp_path):
    (tmp_path / "in.csv").write_text(
        "target,precursors,Purity (%)\n"
        'AlPO4,"Al2O3 + H3PO4 (50 wt% solution, 10% excess)",\n'
        "AlPO4,Al2O3 + H3PO4 + KCl,\n"
        "BaTiO3,BaCO3 + TiO2,99\n"
    )
    options = ("--purity", "H3PO4=85", "--flux", "KCl", "--out", tmp_path / "out.csv")
    result = run(tmp_path / "in.csv", *options)
    assert result.exit_code == 0
    assert "Not applied to the masses: the column 'purity_(%)'" in result.stderr
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second, third = (row["masses"] for row in csv.DictReader(file))
    assert f"{2.2 * PURE:.4f} g H3PO4 (with 10% excess; as 50 wt% reagent" in first
    assert f"{PURE / 0.85:.4f} g H3PO4" in second and "KCl (flux; placeholder" in second
    assert "(" not in third
    unused = run(tmp_path / "in.csv", "--excess", "PbO=5", "--out", tmp_path / "no.csv")
    assert "PbO is not among" in unused.stderr and not (tmp_path / "no.csv").exists()


@pytest.mark.parametrize(
    ("entry", "is_named"), [("1.05 Li2CO3", True), ("Li2CO3", False), ("99.5% Li2CO3", False)]
)
def test_a_leading_amount_is_not_dropped_silently(entry, is_named):
    assert ("the leading 1.05" in verify("LiCoO2", [entry, "Co3O4"]).reactants[0].note) == is_named
