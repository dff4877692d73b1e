"""Coverage-guided fuzzing of the formula reader and the parsers. Needs `pip install atheris`.

Usage: python benchmarks/fuzz.py {formula,fenced,lenient} -max_total_time=600

It requires that nothing but `FormulaError` is raised, that a formula's spelling reads back as it,
that a reward is 1/rank, and that reasoning alone is never rewarded. Each find becomes a test.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["synreason"]):
    import synreason
    from synreason.parsers.answers.tags import until_end

CASES = Path(__file__).parents[1] / "tests" / "cases"
# fmt: off
WORDS = [
    "H2O", "·", ".5", "(NO3)2", "OAc", "OiPr", "acac", "xH2O", "α-", "(s)", "(III)", " oxide",
    "iron", " nitrate", "hexahydrate", "di", "\\text{", "\\ce{", "_{", "<sub>", "&#", "½", "₂",
    "**", "1/3", "```", "```python\n", "</think>", "<answer>", "</answer>", '["BaCO3", "TiO2"]',
    '{"precursors":', "\\u00b7", " -> ", " <- ", " + ", "\n1. ", "\n- ", "\n|---|\n", "Set 2:",
    "<|im_end|>", "Cp*", "OEt2", "Pr4N", "MA", "THF", "CH3CN", "Co3", "CI", "-7-water", "(acetate)",
    "<think>", "<reasoning>", "</reasoning>", "【思考】", "`", "，", "”", "\u202f", '"1200 C"',
]
# fmt: on
PAPER, LENIENT = synreason.Scorer("paper"), synreason.Scorer("lenient")
REFERENCES = [["BaCO3", "TiO2"]]


def read_formula(text):
    try:
        formula = PAPER.normalize(text)
    except synreason.FormulaError:
        return
    for each in (formula, formula.anhydrous):
        assert each.elements and all(amount > 0 for amount in each.elements.values())
    again = PAPER.normalize(str(formula))
    assert (again, hash(again), again.elements) == (formula, hash(formula), formula.elements)


def parse(scorer, text):
    score = scorer.score(text, REFERENCES, "BaTiO3")
    assert math.isfinite(score.reward) and score.reward == (1 / score.rank if score.rank else 0)
    answer = scorer.attempt(text, REFERENCES, "BaTiO3").answer
    bounds = [bound for span in answer.spans for bound in span]
    assert len(answer.spans) in (0, len(answer.sets))
    assert [0, *bounds, len(text)] == sorted([0, *bounds, len(text)])
    # An end-of-text token within the text would cut the closing tag off.
    assert scorer.score(f"<think>{until_end(text)}</think>", REFERENCES, "BaTiO3").rank is None


TARGETS = {
    "formula": (read_formula, "formulas.jsonl", "text", 200),
    "fenced": (lambda text: parse(PAPER, text), "answers.jsonl", "completion", 600),
    "lenient": (lambda text: parse(LENIENT, text), "answers.jsonl", "completion", 600),
}


def main(name, *flags):
    check, cases, column, length = TARGETS[name]
    with tempfile.TemporaryDirectory() as folder:
        corpus, dictionary = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, line in enumerate((CASES / cases).read_text("utf-8").splitlines()):
            (corpus / str(number)).write_text(json.loads(line)[column], "utf-8")
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
        dictionary.write_text("".join(f'"{word}"\n' for word in escaped))
        arguments = [name, str(corpus), f"-dict={dictionary}", f"-max_len={length}", *flags]
        atheris.Setup(arguments, lambda data: check(data.decode("utf-8", "ignore")))
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
