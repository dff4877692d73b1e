import base64
import html
import re
import shutil
from xml.etree import ElementTree

import pytest

from synreason.rlef import evaluate
from synreason.rlef.evaluation.charts import pareto_front

from ...browser import MARKUP, Page, dom_in_browser

NAME = f"_$\\x$ 模型\x01{MARKUP}"


@pytest.fixture
def evaluation(save_run):
    reply = {"completion": f"Use BaO. {MARKUP}\ud83d", "completion_tokens": 9}
    before = [
        ("BaTiO3", "BaO TiO2", "", reply),
        ("MgTiO3", "MgO TiO2", "MgO TiO2"),
        ("CaTiO3", "CaO TiO2", "CaO|CaO TiO2"),
        ("SrTiO3", "SrO TiO2", "SrO TiO2"),
        (MARKUP, "ZnO", ""),
    ]
    after = [
        ("BaTiO3", "BaO TiO2", "BaO TiO2|<b>bold</b>"),
        ("MgTiO3", "MgO TiO2", "MgO"),
        ("CaTiO3", "CaO TiO2", "CaO TiO2"),
        ("SrTiO3", "SrO TiO2", "SrO TiO2"),
        (MARKUP, "ZnO", "ZnO"),
    ]
    costs = {"seconds": 2, "tokens_per_second": 30, "peak_memory_bytes": 10**9}
    return evaluate({"before": save_run("a", before), NAME: save_run("b", after, **costs)})


def test_examples_are_grouped_by_what_changed(evaluation, tmp_path):
    evaluation.write_report(tmp_path / "report.html")
    groups = (tmp_path / "report.html").read_text("utf-8").split('<details class="group"')[1:]
    assert {
        re.search(r"&gt; ([a-z ]+): \d of 5 targets", group)[1]: {
            html.unescape(target) for target in re.findall("<h3>(.*)</h3>", group)
        }
        for group in groups
    } == {"gained": {"BaTiO3", MARKUP}, "lost": {"MgTiO3"}, "moved up": {"CaTiO3"}}


@pytest.mark.filterwarnings("error")
def test_the_page_is_self_contained_and_text_stays_text(evaluation, tmp_path):
    evaluation.write_report(tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert not page.tags & {"script", "b", "link"}
    assert f"Use BaO. {MARKUP}" in page.text
    images = [address for address in page.addresses if not address.startswith("#")]
    assert len(images) == 2 + 3 + 2 + 1
    for image in images:
        data = base64.b64decode(image.removeprefix("data:image/svg+xml;base64,"))
        assert not ElementTree.fromstring(data).findall(".//{*}script")


def test_a_lone_run_without_traces_or_a_record_has_a_report(save_run, tmp_path):
    run = save_run("a", [("BaTiO3", "BaO TiO2", "BaO TiO2")])
    evaluate({"a": run}).write_report(tmp_path / "report.html")
    assert "a matched: 1 of 1 targets" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_reads_no_markup_in_model_text(evaluation, tmp_path):
    evaluation.write_report(tmp_path / "report.html")
    page = Page(dom_in_browser(tmp_path / "report.html"))
    assert f"Use BaO. {MARKUP}" in page.text
    assert "script" not in page.tags


def test_the_pareto_front():
    points = [(1, 0.5), (2, 0.4), (3, 0.7), (3, 0.6), (4, 0.7), (1, 0.5)]
    assert pareto_front(points, more_is_better=False) == [0, 5, 2]
    assert pareto_front(points, more_is_better=True) == [4]
