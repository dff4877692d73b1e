"""Which reward trains a policy best? Three presets and a random control, three seeds each.

    python benchmarks/training_ablation.py --data DATASET --start RUN/start --out FOLDER

Every run is `synreason train cpu-tiny`, shortened, from the same warm start. The script can be
stopped and started again.
"""

import argparse
import json
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

from matplotlib.figure import Figure

import synreason
from synreason.cli.main import main as synreason_command
from synreason.rlef.evaluation.charts import chart_style
from synreason.rlef.evaluation.comparison import compare_runs
from synreason.rlef.training.curves import moving_mean
from synreason.rlef.training.recipe import load_recipe
from synreason.rlef.training.run_folder import RunFolder

ARMS = {
    "paper": {"reward": "paper"},
    "constrained": {"reward": "constrained"},
    "shaped": {"reward": "shaped"},
    "random": {"reward": "paper", "grpo.random_reward": True},
}
COLOURS = ("#0072b2", "#009e73", "#d55e00", "#555555")
SEEDS = (0, 1, 2)
STEPS = 50
K = 5


def run(*arguments):
    synreason_command([str(argument) for argument in arguments], standalone_mode=False)


def train(options, arm, seed):
    folder = RunFolder(options.out / f"{arm}-{seed}")
    changes = {"model": str(options.start), "seed": seed, **ARMS[arm]}
    changes |= {"grpo.steps": STEPS, "evaluation.split": "validation"}
    recipe = load_recipe("cpu-tiny", changes)
    record = folder.read_record() if folder.record.exists() else None
    if not (record and record.finished):
        settings = (f"--set={key}={json.dumps(value)}" for key, value in changes.items())
        run("train", "cpu-tiny", "--data", options.data, "--out", folder.path, *settings)
    elif (record.recipe, record.reward_fingerprint) != (recipe, recipe.scorer().fingerprint):
        raise SystemExit(f"{folder.path} was trained under other settings. Name a new --out")
    predict_test(options, folder.model, folder.path / "test.jsonl")


def predict_test(options, model, out):
    run(
        *("predict", "--backend", "transformers", "--model", model, "-o", "batch_size=128"),
        *("--data", options.data, "--split", "test", "--out", out),
    )


def curves(folder):
    return [json.loads(line) for line in (folder / "curves.jsonl").read_text().splitlines()]


def spread(values):
    return f"{fmean(values):.3f} ± {stdev(values):.3f}"


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def print_table(out, file, start):
    """Means and standard deviations over seeds, then the seeds pooled and paired by target."""
    scorer = synreason.Scorer("lenient", k=K)
    for arm in ARMS:
        rows = "".join((out / f"{arm}-{seed}" / file).read_text("utf-8") for seed in SEEDS)
        (out / f"{arm}.jsonl").write_text(rows, "utf-8")
    pooled = compare_runs({arm: out / f"{arm}.jsonl" for arm in ARMS}, scorer)
    headers = ["reward", "Top-1", f"Top-{K}", "MRR", "MRR, each recipe", "distinct sets"]
    print_row(*headers, "groups with no signal", "MRR less `paper`'s, 95% interval")
    print_row(*["---"] * (len(headers) + 2))
    [before] = compare_runs({"start": start}, scorer).results()["runs"]
    print_row("before GRPO", *(f"{value:.3f}" for value in measures(before)), "", "")
    for arm in ARMS:
        folders = [out / f"{arm}-{seed}" for seed in SEEDS]
        runs = compare_runs({f.name: f / file for f in folders}, scorer).results()["runs"]
        silent = [fmean(row["no_signal"] for row in curves(folder)) for folder in folders]
        gap = pooled.difference(arm, "paper")["any_recipe"]["mrr"]
        print_row(
            arm,
            *map(spread, [*zip(*map(measures, runs), strict=True), silent]),
            "" if arm == "paper" else "{value:+.3f} ({low:+.3f} to {high:+.3f})".format(**gap),
        )


def measures(result):
    accuracy = result["accuracy"]
    return [
        *(accuracy["any_recipe"][name]["value"] for name in ("top_1", f"top_{K}", "mrr")),
        accuracy["each_recipe"]["mrr"]["value"],
        (result["distinct_sets"] or 0) / K,
    ]


def plot(out):
    titles = {"mrr": "MRR of the sampled answers", "no_signal": "Share of groups with no signal"}
    with chart_style():
        figure = Figure(figsize=(9, 3.2), layout="constrained")
        for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
            for arm, colour in zip(ARMS, COLOURS, strict=True):
                steps = zip(*(curves(out / f"{arm}-{seed}") for seed in SEEDS), strict=True)
                means = [fmean(row[name] for row in rows) for rows in steps]
                axes.plot(range(1, len(means) + 1), moving_mean(means), color=colour, label=arm)
            axes.set(title=title, xlabel="step")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
        figure.savefig(out / "ablation.png", dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="a prepared dataset")
    parser.add_argument("--start", type=Path, required=True, help="a cpu-tiny run's start folder")
    parser.add_argument("--out", type=Path, required=True, help="where the runs go")
    options = parser.parse_args()
    for seed, arm in product(SEEDS, ARMS):
        train(options, arm, seed)
    out = options.out
    predict_test(options, options.start, out / "start.jsonl")
    print("\nValidation\n")
    print_table(out, "after.jsonl", out / "paper-0" / "before.jsonl")
    print("\nTest\n")
    print_table(out, "test.jsonl", out / "start.jsonl")
    plot(out)


if __name__ == "__main__":
    main()
