"""A sheet's cell is read whole or named, and success is never assumed. Model-labelled."""

import csv
import json
import logging
from datetime import datetime, timedelta
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from synreason import Conditions, InputError, Reference, Scorer, TableReader, score_rows
from synreason.rlef.dataset.examples import read_examples
from synreason.tables.scoring import explain_row

SET = ("BaCO3", "TiO2")
RECIPE = {"target": "BaTiO3", "precursors": "BaCO3 + TiO2"}
ANSWER = '```\n[["BaCO3", "TiO2"]]\n```'
CASES = Path(__file__).parents[1] / "cases" / "sheets.jsonl"
REFUSED = "refused"


def found(source, **options):
    """What the last row says."""
    example = read_examples(source, table=TableReader(**options))[-1]
    [run] = example.experiments or [Reference(SET)]
    conditions = run.conditions or Conditions()
    return vars(conditions) | {
        "atmosphere_kind": conditions.atmosphere_kind,
        "yield_fraction": run.yield_fraction,
        "full_success": bool(example.references) and run.yield_fraction in (None, 1),
        "failed": not run.succeeded,
    }


def found_in(*rows, **options):
    return found([RECIPE | row for row in rows], **options)


def save(path, rows, number_format=None, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if number_format:
        book.active.cell(len(rows), len(rows[0])).number_format = number_format
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize("line", CASES.read_text("utf-8").splitlines())
def test_cases(tmp_path, line):
    case = json.loads(line)
    rows = [[*RECIPE, *case["rows"][0]], *([*(RECIPE | row).values()] for row in case["rows"])]
    if "number_format" in case:
        path = save(tmp_path / "sheet.xlsx", rows, case["number_format"])
    else:
        with (path := tmp_path / "sheet.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    try:
        read = found(path)
    except InputError as error:
        assert case.get("or_refused") and "sheet.csv, line" in str(error)
    else:
        assert {key: read[key] for key in case["want"]} == case["want"]


# A key of `found`, a header, what its cells mean, and the cells.
CELLS = [
    ("time_h", "time (h)", 2.5, "2.5|2,5|2:30|02:30:00|2h30|2h30min|2 h 30 m|150 min|2½|2 1/2 h"),
    ("time_h", "time (h)", 24, "24|1 d|1 day|12+12|12/12|2x12 h|12 h × 2|12, 12|~24|24 ± 1|20-24"),
    ("time_h", "time (h)", 24, "6 h then 18 h|24 hrs.|２４|23 h + 60 min|2.4E+01|6;18"),
    ("time_h", "time (min)", 1.5, "90|1.5 h|1:30:00|30+60|1:30 h|1h 30min"),
    ("time_h", "dwell", 2.0833, "2 h 05 min|2:05:00"),
    ("time_h", "time (h)", REFUSED, "1/2|3/4 h|1/12|6,12|1,440|overnight|>12|<1|12?|12 h at 900"),
    ("time_h", "time (h)", REFUSED, "24-12|2:75|-2|2 h (120 min)|12 12|2/30 min|12¹|2-Jan|12 °C"),
    (
        "time_h",
        "time (h)",
        REFUSED,
        "01/02/2024|12/24/2024|2024-01-02|12 h 12 h|30 min 2 h|12+|2:30 PM",
    ),
    ("time_h", "time (min)", REFUSED, "2:30|1.440|1,440|1 440"),
    ("time_h", "time", REFUSED, "12|14:30|14:30:00"),
    ("temperature_c", "T (°C)", 1200, "1200|1,200|1.200|1 200|1200°|1200 ºC|1200℃|1473.15 K|~1200"),
    ("temperature_c", "T (°C)", 1200, "1200-900|900–1200|900/1200|900,1200|1200, 900|RT to 1200"),
    ("temperature_c", "T (°C)", 1200, "1200 ± 5 °C|1200(5)|900 °C then 1200 °C|900→1200|2192 °F"),
    ("temperature_c", "temp", 900, "600/900 °C|900 deg C|900C|1173.15 K"),
    (
        "temperature_c",
        "T (°C)",
        REFUSED,
        "900/12|900 °C, 12 h|5 °C/min|>900|900?|9000|900 1200|hot",
    ),
    ("temperature_c", "T (°C)", REFUSED, "-900|900 (1200)|900x2|600/1173 K|900²|1/2|900 K ± 5 °C"),
    ("temperature_c", "temp", REFUSED, "900|900°|900 °C/1000"),
    ("yield_fraction", "yield (%)", 0.85, "85|85%|85 wt%|~85|85 ± 2|85(2)|>85|85,0|85 % +/- 2 %"),
    ("yield_fraction", "yield (%)", 0, "0|none|no product|failed|nil"),
    (
        "yield_fraction",
        "yield (%)",
        REFUSED,
        "<5|80-90|85 mg|85?|trace|n.d.|120|-5|high|yes|>0|8 5",
    ),
    ("full_success", "yield (%)", False, "|-|n/a|?|TBD|not measured"),
    ("full_success", "result", True, "ok|Yes|TRUE|1|✓|phase-pure|success (single phase)|made"),
    ("failed", "result", True, "no|0|FAILED|no reaction|failed (melted)|no, amorphous|not formed"),
    ("full_success", "result", False, "|-|pending|N/A|?"),
    ("failed", "result", REFUSED, "partial|yes, but impure|ok?|yes (minor CuO)|ok: failed|1,5|0,5"),
    (
        "failed",
        "result",
        REFUSED,
        "success: trace of CuO|failed, then ok|no (impurities)|none|x|0.5",
    ),
    ("failed", "Reaction failed?", True, "yes|1|failed"),
    ("full_success", "failed", True, "no|FALSE|0"),
    ("full_success", "pass/fail", True, "pass|yes"),
    ("atmosphere_kind", "gas", "inert", "Ar (O2 < 1 ppm)|N2, <0.1 ppm O2|10 ppm O2 in Ar|O2-free"),
    (
        "atmosphere_kind",
        "gas",
        "inert",
        "Ar (no O2)|Ar (99.999%)|N2, H2-free|Ar/He|Ar (H2 < 1 ppm)",
    ),
    ("atmosphere_kind", "gas", "inert", "vacuum (1e-5 mbar)|Ar 100 sccm|Ar with trace O2|1% O2/N2"),
    ("atmosphere_kind", "gas", "inert", "evacuated quartz tube|glovebox|5N Ar|Ar/O2 99:1"),
    ("atmosphere_kind", "gas", "air", "N2/O2 80:20|O2:N2 = 1:4|80/20 Ar/O2|O2 (20%)/Ar|dry air"),
    (
        "atmosphere_kind",
        "gas",
        "air",
        "N2 79%, O2 21%|air (21% O2)|CO2-free air|Ar-20%O2|O2 20% in N2",
    ),
    ("atmosphere_kind", "gas", "oxygen", "O₂|flowing oxygen|O2 (>99.5%)|O2, 200 bar|O2/Ar 1:1"),
    ("atmosphere_kind", "gas", "reducing", "5% H2/Ar|Ar/H2 95:5|N2-H2 (5%)|CO/CO2|forming gas|NH3"),
    ("atmosphere_kind", "gas", "co2", "CO2"),
    (
        "atmosphere_kind",
        "gas",
        REFUSED,
        "N2/O2|air then Ar|air,O2|not air|non-reducing|H2/O2|no H2|5% Ar",
    ),
    (
        "atmosphere_kind",
        "gas",
        REFUSED,
        "O2/Ar (5%)|O2 1e-5 mbar|air (no O2)|sealed tube|Ar?|air/H2",
    ),
    (
        "atmosphere_kind",
        "gas",
        REFUSED,
        "Ar 100 sccm + O2 5 sccm|pO2 = 1e-10 atm|Ar/Cl2|N2/O2 1:2:3",
    ),
]


@pytest.mark.parametrize(
    ("key", "header", "meaning", "cell"),
    [(*rest, cell) for *rest, cells in CELLS for cell in cells.split("|")],
)
def test_cells(key, header, meaning, cell):
    if meaning == REFUSED:
        with pytest.raises(InputError, match=r"row 1: can't read .*Write") as error:
            found_in({header: cell})
        assert repr(cell) in str(error.value)
    else:
        assert found_in({header: cell})[key] == meaning


# Only these additions may go without a word, since they mean the same: spaces, a unit that agrees,
# a tolerance, "about", zeros or a factor of 1 that change no number, a step that is cooler or takes
# no time, punctuation or a synonym beside an outcome, and punctuation, a flow, a passive gas or a
# share of the same kind beside a gas. Each addition here is something else, between any marks.
TELLING = [
    *"7 9999 ? ! # > < ½ ² no not but maybe partial impure failed mg xyz 7% 97h".split(),
    "9 K",
]
GLUE = st.text(" ,;:/()+-.x", max_size=2)
PLAIN = [
    *(("T (°C)", cell) for cell in ("900", "600/900 °C", "1173 K")),
    *(("time (h)", cell) for cell in ("12", "2 h 30 min", "2:30")),
    *(("yield (%)", cell) for cell in ("85", "8.5%")),
    *(("result", cell) for cell in ("ok", "phase pure", "1", "no reaction")),
    *(("gas", cell) for cell in ("air", "Ar", "5% H2/Ar")),
]


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(PLAIN), GLUE, st.sampled_from(TELLING), GLUE, st.booleans())
def test_an_addition_never_goes_unnoticed(caplog, plain, left, piece, right, is_before):
    header, cell = plain
    # Saying again that it failed adds nothing.
    if cell == "no reaction" and piece in ("no", "failed"):
        return
    added = f"{left}{piece}{right}"
    before = found_in({header: cell})
    caplog.clear()
    try:
        after = found_in({header: added + cell if is_before else cell + added})
    except InputError:
        return
    # The whole text of an atmosphere is kept, so only its kind shows what was read.
    del before["atmosphere"], after["atmosphere"]
    is_minor_share = header == "gas" and piece == "7%" and cell != "air"
    is_tolerance = (piece == "7" and (left, right) == ("(", ")")) or "+-" in left + right
    assert after != before or caplog.records or is_minor_share or is_tolerance


@pytest.mark.parametrize(
    "header",
    "Sinter (°C)|T2 / °C|step_2_C|Hot press [C]|sss_highest_temperature(C)|melt temp (°C)|Ts (℃)"
    "|drying temp, deg C|Tmax (ºC)|T (˚C)|Anneal (celsius)|measured temperature (°C)".split("|"),
)
def test_every_column_of_temperatures_is_a_step(header):
    assert found_in({"Calcination T (K)": 873, header: 900})["temperature_c"] == 900
    assert found_in({"Calcination T (°C)": 950, header: 900})["temperature_c"] == 950


@pytest.mark.parametrize(
    "header",
    "Curie temperature (K)|Tc (K)|T_N (K)|Néel T (K)|Tg (°C)|melting point (°C)|m.p. (°C)|Tm (°C)"
    "|ramp (°C/min)|heating rate (K min-1)|Seebeck (µV/K)|kappa (W/m K)|CTE (1/K)|K|top_k|wt% C"
    "|density at 25 °C|sigma (300 K)|measurement temperature (K)|DSC peak (°C)|T_onset_K|c (Å)"
    "|milling time (h)|ramp time (h)|yield (mg)|quantum yield (%)|O2 pressure (atm)|gas flow"
    "|Tc|Tc (°C)|sinter ramp (°C/h)|pressure (atm)|reaction pressure (atm)|batch".split("|"),
)
def test_other_quantities_are_no_part_of_the_firing(header):
    assert found_in({"T (°C)": 100, header: 1043}) == found_in({"T (°C)": 100})


@pytest.mark.parametrize("header", ["Tc", "DSC peak", "mp", "Curie point"])
def test_a_property_may_have_its_unit_in_the_cell(header):
    assert found_in({"T (°C)": 100, header: "450 °C"})["temperature_c"] == 100


@pytest.mark.parametrize("header", ["melting temperature (°C)", "Decomposition T (°C)", "T_C"])
def test_a_temperature_that_may_be_either_is_asked_about(header):
    with pytest.raises(InputError, match="--temperature-column"):
        found_in({header: 900}, skip_bad_rows=True)
    assert found_in({header: 900}, temperature=header)["temperature_c"] == 900
    assert found_in({header: 900}, ignored_columns=[header])["temperature_c"] is None


def test_steps_have_their_own_times_and_atmospheres():
    first = {"Calcination T (°C)": 900, "Calcination time (h)": 6, "Calcination gas": "5% H2/Ar"}
    second = {"Sinter": "1300 °C", "Sinter (min)": 90, "Sintering atmosphere": "air"}
    read = found_in(first | second)
    assert (read["temperature_c"], read["time_h"], read["atmosphere"]) == (1300, 7.5, "air")
    assert found_in(first | second | {"total time (h)": 9})["time_h"] == 7.5
    with pytest.raises(InputError, match="hottest"):
        found_in({"gas 1": "air", "gas 2": "Ar"})
    with pytest.raises(InputError, match="Keep one"):
        found_in({"time (h)": 2, "time (min)": 120})


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *(("Phase pure?", cell) for cell in ("no", "N", 0, False, "✗")),
        *(("notes", cell) for cell in ("failed", "reaction failed, melted", "no product")),
        ("single phase", 0),
        ("yield (g)", 0),
    ],
)
def test_an_unknown_column_of_outcomes_stops_until_it_is_named_or_ignored(header, cell):
    with pytest.raises(InputError, match=r"--outcome-column.*--ignore-column"):
        found_in({header: "see book"}, {header: cell}, skip_bad_rows=True)
    assert found_in({header: cell}, outcome=header)["failed"]
    assert found_in({header: cell}, ignored_columns=header)["full_success"]


@pytest.mark.parametrize(
    "row", [{"dopant": "Y"}, {"run": 1}, {"x": 0}, {"notes": "no lid"}, {"XRD": "scan12.xy"}]
)
def test_other_columns_stop_nothing(row):
    assert found_in(row)["full_success"]


def test_a_purity_too_low_for_a_reagent_may_be_the_yield():
    assert found_in({"purity": "99.9%"})["full_success"]
    with pytest.raises(InputError, match="--yield-column"):
        found_in({"purity (%)": 40})
    assert found_in({"purity (%)": 40}, yield_fraction="purity (%)")["yield_fraction"] == 0.4
    assert found_in({"Yield by Rietveld (%)": 40})["yield_fraction"] == 0.4


def test_a_yield_says_how_partial_a_success_was():
    assert found_in({"result": "impure", "yield": "60%"})["yield_fraction"] == 0.6
    assert found_in({"result": "", "yield": "60%"})["yield_fraction"] == 0.6
    assert Reference(SET, "partial", 0.6).succeeded
    for outcome in ("partial", "yes, but impure", "", "pending"):
        with pytest.raises(InputError, match="outcome"):
            Reference(SET, outcome)
        with pytest.raises(InputError, match="outcome"):
            found_in({"precursors": [{"precursors": SET, "outcome": outcome}]})


@pytest.mark.parametrize("cells", [(85, 0.9), (0.9, 85), ("85%", 1)])
def test_skipping_a_row_does_not_settle_a_columns_scale(cells):
    with pytest.raises(InputError, match="percentages"):
        found_in(*({"yield": cell} for cell in cells), skip_bad_rows=True)


def test_a_missing_cell_is_a_blank(tmp_path):
    (tmp_path / "a.csv").write_text("target,precursors,result\nBaTiO3,BaCO3 + TiO2\n")
    assert not found(tmp_path / "a.csv")["full_success"]
    assert not found_in({"result": "ok"}, {})["full_success"]
    with pytest.raises(InputError, match="row 1 has none"):
        found_in({}, {"result": "ok"})


def test_a_dropped_label_is_named(caplog):
    found_in({"precursors": "BaCO3 (10% excess) + TiO2"})
    assert caplog.messages == ["'BaCO3 (10% excess)' counts as BaCO3: a set keeps no labels."]


@pytest.mark.parametrize("column", ["references", "precursors"])
def test_a_replys_own_columns_say_nothing_of_the_experiment(column):
    own = {"correct": False, "status": "failed", "temperature": 0.7, "time": "2026-01-02 14:30"}
    own |= {"top_k": 20, "time (s)": 3.2, "reviewed": "no"}
    row = {"target": "BaTiO3", column: [SET], "completion": ANSWER} | own
    assert score_rows([row], "lab").mean_reward == 1
    assert found([row]) == found_in({})
    assert score_rows([row], "lab", table=TableReader(outcome="status")).mean_reward < 0


def test_a_result_beside_references_and_an_answer_is_named(caplog):
    row = {"references": [SET], "completion": ANSWER, "outcome": "failed"}
    assert score_rows([row]).mean_reward == 1
    assert "'outcome' is taken to be about the reply" in caplog.text


def test_scoring_reads_a_sheet_by_the_same_rules(caplog):
    row = RECIPE | {"completion": ANSWER}
    with caplog.at_level(logging.WARNING):
        scored = score_rows([row | {"yield (%)": 50}, row | {"yield (%)": None}], "lab")
    assert (scored.mean_reward, scored.skipped) == (0.5, 1)
    assert "row 2: not yet measured" in caplog.text
    for columns in ({"result": "partial"}, {"Phase pure?": "no"}, {"sintering temp": 900}):
        with pytest.raises(InputError, match="row 1"):
            score_rows([row | columns], "lab")


@pytest.mark.parametrize(
    ("header", "value", "number_format", "key", "meaning"),
    [
        ("Yield (%)", 0.856, "0%", "yield_fraction", 0.856),
        ("Yield", 1, "0.00%;[Red]-0.00%", "yield_fraction", 1),
        ("Yield", 0.85, '0.00"%"', "yield_fraction", 0.0085),
        ("Yield (%)", 85, "0\\%", "yield_fraction", 0.85),
        ("Yield (%)", 0, '_(* #,##0_);_(* \\(#,##0\\);_(* "-"_);_(@_)', "failed", True),
        ("Yield (%)", 85, "0%", "yield_fraction", REFUSED),
        ("Yield (%)", 5, '"<"0', "yield_fraction", REFUSED),
        ("Yield", 0.8, '0.0 "g"', "yield_fraction", REFUSED),
        ("Temperature", 900, '0"°C"', "temperature_c", 900),
        ("Temperature", 1200, "#,##0\\ \\°\\C", "temperature_c", 1200),
        ("T (°C)", 1173.15, '0 "K"', "temperature_c", 900),
        ("T (°C)", 1200, "0.00E+00", "temperature_c", 1200),
        ("T (°C)", 900, '[>1000]0"K";0"°C"', "temperature_c", REFUSED),
        ("Time (h)", 90, '0" min"', "time_h", 1.5),
        ("Time (h)", 0.5, "# ?/?", "time_h", 0.5),
        ("Time", 1.5, "[h]:mm:ss", "time_h", 36),
        ("Time (min)", 0.0625, "[mm]", "time_h", 1.5),
        ("Time (min)", 0.0625, "h:mm", "time_h", 1.5),
        ("dwell", 0.125, "hh:mm:ss", "time_h", 3),
        ("Time", 0.6, "h:mm", "time_h", REFUSED),
        ("Time (h)", 0.6, "h:mm AM/PM", "time_h", REFUSED),
        ("Time (h)", 1.5, "h:mm", "time_h", REFUSED),
        ("Time (h)", datetime(2026, 1, 2), "d-mmm", "time_h", REFUSED),
        ("Result", 0, '"yes";;"no"', "failed", True),
    ],
)
def test_number_formats(tmp_path, header, value, number_format, key, meaning):
    rows = [[*RECIPE, header], [*RECIPE.values(), value]]
    path = save(tmp_path / "sheet.xlsx", rows, number_format)
    if meaning == REFUSED:
        with pytest.raises(InputError, match="row 2: can't read"):
            found(path)
    else:
        assert found(path)[key] == meaning


def test_a_duration_from_a_data_frame():
    assert found_in({"time (min)": timedelta(days=1, hours=12)})["time_h"] == 36


def test_merged_cells_hold_for_each_of_their_rows(tmp_path):
    rows = [
        ["Target", "Precursors", "Sintering", None, "Yield (%)"],
        [None, None, "T (°C)", "time (h)", None],
        ["BaTiO3", "BaCO3 + TiO2", 1300, 2, 0.85],
        [],
        [None, "BaO + TiO2", None, 4, None],
    ]
    merged = "A1:A2 B1:B2 C1:D1 E1:E2 A3:A5 B3:B4 C3:C5 E3:E5".split()
    path = save(tmp_path / "sheet.xlsx", rows, merged=merged)
    book = openpyxl.load_workbook(path)
    book.active["E3"].number_format = "0%"
    book.save(path)
    assert [(each.target, *each.experiments) for each in read_examples(path)] == [
        ("BaTiO3", Reference(SET, "success", 0.85, Conditions(1300, None, 2))),
        ("BaTiO3", Reference(("BaO", "TiO2"), "success", 0.85, Conditions(1300, None, 4))),
    ]


def test_cells_under_one_merged_header_are_not_dropped(tmp_path):
    rows = [["Target", "Precursors", None], ["BaTiO3", "BaCO3", "TiO2"]]
    with pytest.raises(InputError, match=r"row 2: .*merged header"):
        found(save(tmp_path / "sheet.xlsx", rows, merged=["B1:C1"]))


@pytest.mark.parametrize(
    "header",
    "Second phase fraction (%)|Impurity yield (%)|By-product yield (%)|PL yield (%)|Light yield (%)"
    "|Faradaic yield (%)|Char yield (%)|Phase 2 (%)|2nd phase (wt%)|Amorphous phase (%)|Gas yield"
    "|non-target phase fraction|Ba2TiO4 yield (%)|Calcination yield (%)|yield loss (%)".split("|"),
)
def test_the_yield_of_something_else_is_not_the_targets(caplog, header):
    with pytest.raises(InputError, match=r"--yield-column.*--ignore-column"):
        found_in({header: 0}, {header: 60}, skip_bad_rows=True)
    assert found_in({header: 0, "Yield (%)": 90})["yield_fraction"] == 0.9
    assert "passed over" in caplog.text
    assert found_in({header: 60}, yield_fraction=header)["yield_fraction"] == 0.6
    assert found_in({header: 0}, ignored_columns=header)["full_success"]


@pytest.mark.parametrize(
    "header",
    "BaTiO3 yield (%)|BaTiO3 (wt%)|BTO fraction|Isolated yield|Target phase (wt%)|% yield"
    "|XRD phase purity (%)|Reaction yield (%)|Product yield".split("|"),
)
def test_headers_of_the_targets_yield(header):
    assert found_in({header: 60})["yield_fraction"] == 0.6


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *((header, "yes") for header in ("Impurity present", "Melted?", "Furnace failure")),
        *((header, 1) for header in ("Failed QC", "Second phase", "Second phase result")),
        ("Second phase", "Ba2TiO4"),
        ("Impurity (%)", 40),
        ("Phase 2 status", "ok"),
        *((header, 3) for header in ("Total time (h)", "Time to peak (h)", "Heat-up time (h)")),
        ("Furnace cooldown (h)", 3),
        *((header, "Ar") for header in ("Glovebox atmosphere", "Reaction product gas")),
    ],
)
def test_a_header_that_is_understood_in_part_is_asked_about(header, cell):
    with pytest.raises(InputError, match="--ignore-column"):
        found_in({header: cell}, skip_bad_rows=True)
    assert found_in({header: cell}, ignored_columns=header) == found_in({})


@pytest.mark.parametrize(
    "header",
    "Total time (h)|Total firing time (h)|Heating time (h)|Furnace time (h)|Time (h)|Run time (h)"
    "|Drying time (h)|Pre-sinter drying (h)|Sinter ramping time (h)|Ball mill time (h)"
    "|Time to temperature (h)|Grinding time before firing (min)".split("|"),
)
def test_only_the_dwell_is_the_firings_time(header):
    assert found_in({header: 30, "Dwell time (h)": 2})["time_h"] == 2


def test_a_second_firing_is_not_in_seconds():
    with pytest.raises(InputError, match="no unit"):
        found_in({"Second firing time": 12})


def test_percentages_of_which_none_is_over_1_are_asked_about(tmp_path):
    rows = [RECIPE | {"yield (%)": each, "completion": ANSWER} for each in (0.85, 0, 1)]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for read in (found, score_rows, lambda path: explain_row(path, 1, Scorer(), TableReader())):
        with pytest.raises(InputError, match=r"1: .*a fraction or a percentage"):
            read(path)
    for cells in ((40, 0.5), ("0.5%",)):
        assert found_in(*({"yield (%)": each} for each in cells))["yield_fraction"] == 0.005
    assert found_in({"yield (%)": 0.5}, {"yield (%)": 40})["yield_fraction"] == 0.4


def test_a_success_without_a_yield_never_outranks_a_measured_one():
    measured, stated = {"result": "ok", "yield": "97%"}, {"result": "ok"}
    assert not found_in(measured, stated | {"yield": ""})["full_success"]
    assert not found_in(measured, stated)["full_success"]
    assert found_in(measured, {"result": "failed", "yield": ""})["failed"]
    assert found_in({"result": "failed"}, measured)["yield_fraction"] == 0.97
    with pytest.raises(InputError, match="row 1 has none"):
        found_in(stated, measured)


def test_workers_read_a_table_as_one_does():
    row = RECIPE | {"completion": ANSWER}
    first = [row | {"yield": 85}] * 500
    assert score_rows(first + [row] * 500, "lab", workers=2).skipped == 500
    with pytest.raises(InputError, match=r"row 501: .*scale of row 1\b"):
        score_rows([*first, row | {"yield": 0.9}], "lab", workers=2)
