"""Do the baseline's probabilities come true? First choices on a dataset's test split.

Usage: python benchmarks/baseline_trust.py DATASET
"""

import sys
from statistics import fmean

import synreason
from synreason.rlef import Baseline, read_split
from synreason.rlef.prompts.prompt import fenced_answer

SCORER = synreason.Scorer("lenient")
BANDS = {
    "under 0.4": lambda first: first.probability < 0.4,
    "0.4 to 0.7": lambda first: 0.4 <= first.probability < 0.7,
    "0.7 and over": lambda first: first.probability >= 0.7,
    "any, with a warning": lambda first: first.warning,
}


def share_of_reports(example, precursors):
    reports = zip(example.references, example.counts, strict=True)
    answer = fenced_answer([precursors])
    matching = (count for recipe, count in reports if SCORER.score(answer, [recipe]).rank)
    return sum(matching) / sum(example.counts)


def main(dataset):
    baseline = Baseline.from_dataset(dataset)
    firsts = [(each, baseline.suggest(each.target, 1)[0]) for each in read_split(dataset, "test")]
    for band, holds in BANDS.items():
        own = [(example, first) for example, first in firsts if holds(first)]
        promised = fmean(first.probability for _, first in own)
        kept = fmean(share_of_reports(example, first.precursors) for example, first in own)
        print(f"| {band} | {len(own)} | {promised:.2f} | {kept:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
