"""Records what the installed synreason stores, and the programs in its docs.

`python record.py FOLDER CHECKOUT [RECIPE...]` also begins a run from each of those recipes. A
recorded folder is named after its commit, and is never edited.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import synreason

PRESETS = ("paper", "lenient", "constrained", "shaped", "precedent", "lab", "conditions")
BLOCK = re.compile(r"^(`{3,})(python|sh|bash|toml)\n(.*?)^\1$", re.DOTALL | re.MULTILINE)
COMMAND = [sys.executable, "-m", "synreason"]
RECIPE = """\
format_version = 1
recipe = "{}"
k = 2
warm_start = {{ hidden_size = 16, layers = 1, steps = 20, batch_size = 8, invented_targets = 50 }}

[grpo]
steps = 3
batch_size = 4
mini_batch_size = 4
micro_batch_size = 16
response_tokens = 10
checkpoint_every = 1
"""


def run(command):
    return subprocess.check_output([*COMMAND, *command.split()], text=True)


def store_dataset():
    """Model-written recipes, with firings, failures, and slips that were taken for formulas."""
    first, second = "Mg Ca Sr Ba Zn Cd".split(), "Ti Zr Hf Sn Ge Si".split()
    rows = [
        f"{a}{b}O3,{source} + {b}O2,{'failed' if source == 'ZnO' else 'success'},{900 + 50 * j},air"
        for (i, a), (j, b) in product(enumerate(first), enumerate(second))
        for source in [f"{a}CO3", *[f"{a}(NO3)2", f"{a}O"] * ((i + j) % 2)]
    ]
    rows += ["LiFePO4/C,Li2CO3 + FePO4,success,700,Ar", "Y3Al5O12:Ce,Y2O3 + Al2O3 + CeO2,success,,"]
    header = "target,precursors,outcome,temperature (C),atmosphere"
    Path("recipes.csv").write_text("\n".join([header, *rows, ""]))
    run("data prepare --source recipes.csv --prompt short --out dataset")


def store_generations():
    run("predict --data dataset --split train --k 3 --out whole.jsonl")
    run("predict --data dataset --split train --k 3 --prompt conditions --out conditions.jsonl")
    lines = Path("whole.jsonl").read_text().splitlines(keepends=True)
    Path("unfinished.jsonl").write_text("".join(lines[:5]) + lines[5][:20])
    record = json.loads(Path("whole.run.json").read_text()) | {"rows": 5}
    Path("unfinished.run.json").write_text(json.dumps(record, indent=2) + "\n")


def store_configs():
    """Each preset by its name, and written out in full, with what it scored."""
    Path("configs").mkdir()
    scores = {}
    for preset in PRESETS:
        Path(f"configs/{preset}.toml").write_text(f'format_version = 1\npreset = "{preset}"\n')
        Path(f"configs/{preset}.json").write_text(synreason.Scorer(preset).config.model_dump_json())
        replies = "conditions.jsonl" if preset == "conditions" else "whole.jsonl"
        scores[preset] = json.loads(run(f"score {replies} --config configs/{preset}.toml --json"))
    Path("scores.json").write_text(json.dumps(scores) + "\n")


def store_run(recipe, out, *, finish):
    """Without weights and pictures. An unfinished run is killed as soon as it has a record."""
    command = [*COMMAND, "train", recipe, "--data", "dataset", "--out", out]
    record = Path(out, "run.json")
    with subprocess.Popen(command) as process:
        while not finish and not record.exists() and process.poll() is None:
            time.sleep(0.01)
        if not finish:
            process.kill()
    for entry in Path(out).iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.suffix in (".json", ".jsonl") and (finish or entry == record):
            entry.write_text(entry.read_text().replace(f"{Path.cwd()}/", ""))
        else:
            entry.unlink()


def store_programs(checkout):
    pages = [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))]
    blocks = {
        page.name: [[language, code] for _, language, code in BLOCK.findall(page.read_text())]
        for page in pages
    }
    Path("documented.json").write_text(json.dumps(blocks, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    folder, checkout = (Path(each).resolve() for each in sys.argv[1:3])
    folder.mkdir()
    os.chdir(folder)
    store_programs(checkout)
    store_dataset()
    store_generations()
    store_configs()
    Path("recipe.toml").write_text(RECIPE.format("cpu-tiny"))
    store_run("recipe.toml", "finished", finish=True)
    store_run("recipe.toml", "run", finish=False)
    for name in sys.argv[3:]:
        Path(f"{name}.toml").write_text(RECIPE.format(name))
        store_run(f"{name}.toml", f"from-{name}", finish=False)
