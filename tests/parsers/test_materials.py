import pytest

from synreason import FormulaError, FormulaReader, normalize

READER = FormulaReader()
read_precursor = READER.read_mined


def read_target(text):
    return READER.read_target(text, quiet=True).definite()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Fe2O3(99.99", "Fe2O3"),
        ("TiO2(", "TiO2"),
        ("(BaTiO3,", "BaTiO3"),
        ("carbonate BaCO3", "BaCO3"),
        ("CaAl2Si2O8 anorthite", "CaAl2Si2O8"),
        ("Pr0.60(1)Ca0.40(1)MnO3", "Pr0.6Ca0.4MnO3"),
        ("(Bi0.5Na0.5) TiO3", "Bi0.5Na0.5TiO3"),
        ("La(NO3)3.6H2O", "La(NO3)3·6H2O"),
    ],
)
@pytest.mark.parametrize("read", [read_precursor, read_target])
def test_what_the_sentence_left_behind_is_removed(read, written, meant):
    assert read(written) == normalize(meant)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("0.9KNbO3-0.1BaTiO3", "K0.9Nb0.9Ba0.1Ti0.1O3"),
        ("70TeO2 – 30ZnO", "Te70Zn30O170"),
        ("Sr1.99P2O7:0.01Eu2+", "Sr1.99Eu0.01P2O7"),
        ("Ca0.97Al2O4:Eu0.03", "Ca0.97Eu0.03Al2O4"),
        ("Y2O3:1 mol% Eu3+, 2% Dy", "Y2O3Eu0.01Dy0.02"),
        ("SrAl2O4:Eu2+,Dy3+", "SrAl2O4"),
        ("Yb:CaYAlO4", "CaYAlO4"),
        ("LiFePO4/C", "LiFePO4"),
    ],
)
def test_a_target_may_be_a_mixture_or_a_doped_host_but_a_precursor_may_not(written, meant):
    target = read_target(written)
    assert target == normalize(meant) == normalize(str(target))
    with pytest.raises(FormulaError):
        read_precursor(written)


@pytest.mark.parametrize(
    "written",
    [
        "La1-xSrxMnO3",
        "YBa2Cu3O7-δ",
        "Ln2Ti2O7",
        "KSrVO4:xEu3+",
        "Y2O3:Ln3+",
        "NiO-MgO",
        "BaTiO3-0.1BiFeO3",
        "0.94NBT-0.06BT",
        "2Ca3TaGa3Si2O14+6CO2",
        "europium doped Y2O3",
        "ThCr2Si2-type CeNi2As2",
        "barium carbonate SrCO3",
        "Pb vanadate",
        "TiO2 ZrO2",
        "Cu:Zn",
        "",
    ],
)
def test_a_target_without_a_stated_composition_is_refused(written):
    with pytest.raises(FormulaError):
        read_target(written)
