"""Which reward trains a policy best? Credit alone, and with dense terms.

    python benchmarks/training_ablation.py --data DATASET --start RUN/start --out FOLDER

Every run is cpu-tiny's GRPO, cut to 250 steps, from the same SFT checkpoint, with three seeds.
The script can be stopped and started again, and several copies may share the folder.
"""

import argparse
import json
from contextlib import suppress
from pathlib import Path
from statistics import fmean, stdev

import torch
import transformers
from filelock import FileLock, Timeout
from matplotlib.figure import Figure

import synreason
from synreason.files.writing import write_json
from synreason.rlef import Baseline, evaluate, read_split
from synreason.rlef.evaluation.charts import chart_style
from synreason.rlef.prompts.prompt import fenced_answer
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.run_folder import RunFolder
from synreason.rlef.training.trl_grpo import build_trainer

# Each arm's reward, and whether each set gets its own credit.
ARMS = {
    "paper": ("paper", False),
    "paper with credit": ("paper", True),
    "precedent with credit": ("precedent", True),
}
COLOURS = dict(zip(ARMS, ("#555555", "#009e73", "#d55e00"), strict=True))
SEEDS = (0, 1, 2)
STEPS = 250
EVERY = 25
K = 5
SCORER = synreason.Scorer("lenient", k=K)


def answer(trainer, examples):
    """Greedy replies, as the rows of a generation file."""
    tokenizer, model = trainer.processing_class, trainer.model
    asked = [[{"role": "user", "content": each.target}] for each in examples]
    inputs = tokenizer.apply_chat_template(asked, padding=True, return_tensors="pt")
    with torch.no_grad():
        written = model.generate(**inputs, max_new_tokens=48, do_sample=False, use_cache=True)
    texts = tokenizer.batch_decode(written[:, inputs["input_ids"].shape[1] :], True)
    return rows_of(examples, texts)


def rows_of(examples, texts):
    return [
        {"target": each.target, "references": [*map(list, each.references)], "completion": text}
        for each, text in zip(examples, texts, strict=True)
    ]


def train(options, splits, arm, seed):
    changes = {"model": str(options.start), "seed": seed, "grpo.steps": STEPS}
    changes |= zip(("reward", "grpo.credit_each_set"), ARMS[arm], strict=True)
    changes |= {"trainer_options.save_strategy": "no", "trainer_options.disable_tqdm": True}
    changes |= {"trainer_options.model_init_kwargs": {"attn_implementation": "eager"}}
    recipe = load_recipe("cpu-tiny", changes)
    trainer = build_trainer(recipe, splits["train"], RunFolder(options.out))
    curve = {}

    class Validate(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            if state.global_step % EVERY == 0:
                rows = answer(trainer, splits["validation"])
                curve[state.global_step] = synreason.score_rows(rows, SCORER).mrr

    def answers():
        return {name: answer(trainer, splits[name]) for name in ("validation", "test")}

    start = answers() if (arm, seed) == ("paper", SEEDS[0]) else None
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.add_callback(Validate())
    trainer.train()
    return {"curve": curve, "start": start} | answers()


def result_file(out, arm, seed):
    return out / f"{arm.replace(' ', '-')}-{seed}.json"


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def measures(rows):
    evaluation = evaluate({"run": rows}, SCORER, resamples=100)
    accuracy, [results] = evaluation.accuracy(), evaluation.results()["runs"]
    return [accuracy.top_k[1][0], accuracy.top_k[K][0], accuracy.mrr[0], results["distinct_sets"]]


def mean_curve(runs):
    return {int(step): fmean(run["curve"][step] for run in runs) for step in runs[-1]["curve"]}


def print_table(runs, split, baseline):
    """Means and standard deviations over seeds, then the seeds pooled and paired by target."""
    pooled = {arm: [row for run in own for row in run[split]] for arm, own in runs.items()}
    paired = evaluate(pooled, SCORER, reference="paper")
    headers = ["reward", "Top-1", f"Top-{K}", "MRR", "distinct sets"]
    headers += [f"Top-{K} minus `paper`'s", "MRR minus `paper`'s", "steps to `paper`'s end"]
    print_row(*headers)
    print_row(*["---"] * len(headers))
    for name, rows in (
        ("baseline", baseline),
        ("SFT checkpoint", runs["paper"][0]["start"][split]),
    ):
        print_row(name, *(f"{value:.3f}" for value in measures(rows)), "", "", "")
    end = mean_curve(runs["paper"])[STEPS]
    for arm, own in runs.items():
        columns = zip(*(measures(run[split]) for run in own), strict=True)
        gaps = paired.difference(arm)
        reached = [step for step, mrr in sorted(mean_curve(own).items()) if mrr >= end]
        print_row(
            arm,
            *(f"{fmean(values):.3f} ± {stdev(values):.3f}" for values in columns),
            *(
                "" if arm == "paper" else "{:+.3f} ({:+.3f} to {:+.3f})".format(*gap)
                for gap in (gaps.top_k[K], gaps.mrr)
            ),
            str(reached[0]) if reached else "never",
        )


def plot(runs, baseline, path):
    with chart_style():
        figure = Figure(figsize=(6.5, 3.4), layout="constrained")
        axes = figure.subplots()
        for arm, own in runs.items():
            points = sorted(mean_curve(own).items())
            axes.plot(*zip(*points, strict=True), color=COLOURS[arm], label=arm)
        axes.axhline(baseline, color="black", linestyle=":", label="counting baseline")
        axes.set(title="Greedy MRR on validation", xlabel="step")
        figure.legend(loc="outside right center")
        figure.savefig(path, dpi=100)


def report(out, splits):
    baseline, suggested = Baseline(splits["train"]), {}
    for split in ("validation", "test"):
        lists = (baseline.suggest(each.target, K) for each in splits[split])
        texts = (fenced_answer([one.precursors for one in each]) for each in lists)
        suggested[split] = rows_of(splits[split], texts)
    runs = {
        arm: [json.loads(result_file(out, arm, seed).read_bytes()) for seed in SEEDS]
        for arm in ARMS
    }
    for split, rows in suggested.items():
        print(f"\n{split}\n")
        print_table(runs, split, rows)
    plot(runs, synreason.score_rows(suggested["validation"], SCORER).mrr, out / "ablation.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="a prepared dataset")
    parser.add_argument("--start", type=Path, required=True, help="a cpu-tiny SFT checkpoint")
    parser.add_argument("--out", type=Path, required=True, help="where the results go")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    splits = {name: read_split(options.data, name) for name in ("train", "validation", "test")}
    jobs = [(arm, seed) for seed in SEEDS for arm in ARMS]
    for job in jobs:
        path = result_file(options.out, *job)
        with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
            if not path.exists():
                write_json(path, result := train(options, splits, *job))
                print(path.stem, "MRR on validation:", f"{result['curve'][STEPS]:.3f}", flush=True)
    if all(result_file(options.out, *job).exists() for job in jobs):
        report(options.out, splits)


if __name__ == "__main__":
    main()
