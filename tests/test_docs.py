"""The manual's links lead somewhere, and its scoring examples run."""

import re
import tomllib
from pathlib import Path

import pytest

from synreason import Scorer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(`{3,})(\w*)\n(.*?)^\1$", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    found = [code for _, tag, code in BLOCK.findall(text) if tag == language]
    assert found
    return found


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)# ]*)#?([^) ]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", ["scoring", "answers", "formulas", "verification"])
def test_python_examples(page):
    for code in blocks(f"docs/{page}.md", "python"):
        assert "assert " in code
        exec(code, {})


def test_the_readmes_examples():
    program = "\n".join(blocks("README.md", "python"))
    assert "assert " in program
    exec(program, {})


def test_from_data_to_report_in_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("docs/evaluation.md", "python")), {})
    assert "<html" in Path("report.html").read_text("utf-8")


def test_config_example():
    (text,) = blocks("docs/scoring.md", "toml")
    assert Scorer(tomllib.loads(text)).weights == {"reciprocal_rank": 1, "coverage": 0.01}
