"""What credit for each set costs a trainer, from a reply's token ids to each token's places.

Usage: python benchmarks/credit.py DATA_DIR DATASET. Exits with 1 if a usual reply takes over 1 ms
of CPU time, or the slowest that we can build over 100 ms.
"""

import gc
import json
import random
import sys
import time
from pathlib import Path
from statistics import median

import limits
import speed
from transformers import AutoTokenizer

from synreason import Scorer
from synreason.adapters.credit import TokenPlaces
from synreason.adapters.templates import ChatFormat

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
USUAL_BUDGET = 0.001
LONGEST_ROLLOUT = 32_768
TURN = "<|im_end|><|im_start|>assistant\n"


def long_replies(rng):
    """The costliest completions that fit a rollout, and lists that much text follows."""
    for name, text in limits.completions(rng):
        yield name, text[-2 * LONGEST_ROLLOUT :]
    answer = limits.fence(json.dumps([["BaO", "TiO2"]] * 10))
    for run in ('"BaO", "TiO2", ', "😀", " ", TURN):
        yield f"a list, then {run!r}", answer + limits.repeat(run, LONGEST_ROLLOUT // 4)
    yield "thousands of sets", limits.fence(json.dumps([["BaO", "TiO2"]] * 1900))


def main(data_dir, dataset):
    tokenizer = AutoTokenizer.from_pretrained(MODEL, model_max_length=sys.maxsize)
    chat, tokens = ChatFormat(tokenizer), TokenPlaces(tokenizer, special_tokens=True)
    scorer = Scorer("precedent")

    def credit(ids, row):
        ids, text, start, reply = chat.read(ids)
        tokens.shares(ids, text, start, scorer.credit(reply, row).sets)

    def seconds(ids, row):
        start = time.process_time()
        credit(ids, row)
        return time.process_time() - start

    lines = (Path(data_dir) / "synthgpt-gpt4-fold1.jsonl").read_text("utf-8").splitlines()[:500]
    rows = [row for row in map(json.loads, lines) if speed.is_readable(row["target"])]
    precedents, ours, decoding = speed.precedents_of(rows, dataset), [], []
    for round_number in range(speed.ROUNDS):
        work = [
            (tokenizer.encode(text), {"references": references, "precedents": precedents[target]})
            for text, references, target in speed.make_work(rows, round_number)
        ]
        ours.append(speed.seconds_each(credit, work))
        decoding.append(speed.seconds_each(lambda ids, _: tokenizer.decode(ids), work))
    usual, length = median(ours), median(len(ids) for ids, _ in work)
    print(f"a usual reply of {length:,.0f} tokens: {usual * 1e3:.2f} ms", end=", ")
    print(f"{usual / median(decoding):.1f} times the time of decoding it")

    gc.disable()
    row = {"references": limits.REFERENCES, "precedents": "BaO + TiO2: 0.1"}
    tries = [
        [
            (seconds(tokenizer.encode(text)[-LONGEST_ROLLOUT:], row), name)
            for name, text in long_replies(random.Random(seed))
        ]
        for seed in (1, 2)
    ]
    times = sorted(map(min, zip(*tries, strict=True)), reverse=True)
    print(f"{len(times)} replies of up to {LONGEST_ROLLOUT:,} tokens; the slowest")
    for spent, name in times[:3]:
        print(f"  {spent * 1e3:6.1f} ms  {name}")
    return usual > USUAL_BUDGET or times[0][0] > limits.BUDGET


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
