"""How much of the Kononova files we read, and where we disagree with their own parse.

Usage: python benchmarks/reading.py DATA_DIR [ROWS_TO_LIST]
"""

import json
import lzma
import sys
from collections import Counter
from pathlib import Path

import synreason


def mined_elements(precursor):
    """The dataset's own total composition, or None where it holds a variable."""
    total = Counter()
    try:
        for part in precursor["composition"]:
            for symbol, amount in part["elements"].items():
                total[symbol] += float(amount) * float(part["amount"])
    except ValueError:
        return None
    return total


def agree(formula, mined):
    return formula.elements.keys() == mined.keys() and all(
        abs(amount - mined[symbol]) < 2e-3 for symbol, amount in formula.elements.items()
    )


def report(path, rows):
    with lzma.open(path) as file:
        data = json.load(file)
    uses = [precursor for reaction in data["reactions"] for precursor in reaction["precursors"]]
    refused, disagreed = Counter(), Counter()
    for use in uses:
        try:
            formula = synreason.normalize(use["material_string"])
        except synreason.FormulaError as error:
            refused[str(error)] += 1
            continue
        mined = mined_elements(use)
        if mined is not None and not agree(formula, mined):
            theirs = " ".join(f"{symbol}{amount:g}" for symbol, amount in mined.items())
            disagreed[f"{use['material_string']!r}: ours {formula}, theirs {theirs}"] += 1
    read = len(uses) - refused.total()
    print(f"{path.name}: {read:,} of {len(uses):,} uses read ({read / len(uses):.2%})")
    print(
        f"  {disagreed.total():,} of those ({disagreed.total() / read:.2%}) differ from its parse"
    )
    for title, counts in (("refusals", refused), ("disagreements", disagreed)):
        print(f"  commonest {title}")
        for text, count in counts.most_common(rows):
            print(f"  {count:5} {text}")


if __name__ == "__main__":
    for path in sorted(Path(sys.argv[1]).glob("*_dataset_*.json.xz")):
        report(path, int(sys.argv[2]) if len(sys.argv) > 2 else 15)
