"""One scripted episode, whose replies and reward every route to the environment must reproduce."""

import json
from pathlib import Path

# Model-written recipes. The first two are of the episode's own system, and no search shows them.
TRAIN = {
    "Ba2TiO4": ["BaO2", "TiO2"],
    "BaTiO3:Eu": ["BaCO3", "Eu2O3", "TiO2"],
    "SrTiO3": ["SrCO3", "TiO2"],
    "CaTiO3": ["CaCO3", "TiO2"],
    "BaZrO3": ["BaCO3", "ZrO2"],
    "LiCoO2": ["Co3O4", "Li2CO3"],
    "Y2O3:Tb": ["Tb4O7", "Y2O3"],
}
HELD_OUT = {"validation": {"PbTiO3": ["PbO", "TiO2"]}, "test": {"BaTiO3": ["BaCO3", "TiO2"]}}
REWARD_CONFIG = "lab"
ROW = {
    "target": "BaTiO3",
    "references": [["BaCO3", "TiO2"]],
    "experiments": json.dumps(
        [
            {"precursors": precursors, "yield_fraction": share, "conditions": {"temperature_c": t}}
            for precursors, t, share in [
                (["BaO", "TiO2"], 600, 0),
                (["BaO", "TiO2"], 900, 0),
                (["BaCO3", "TiO2"], 700, 0),
                (["BaCO3", "TiO2"], 1100, 0.8),
            ]
        ]
    ),
}
# Each call's tool and arguments, and a part of its reply.
CALLS = [
    ("search_literature", {"target": "BaTiO3"}, '"SrTiO3"'),
    ("verify", {"target": "BaTiO3", "precursors": ["BaO", "TiO2"]}, '"passed": true'),
    ("run_experiment", {"precursors": ["BaO", "TiO2"], "temperature_c": 650}, '"failed"'),
    ("run_experiment", {"precursors": ["BaO", "TiO2"], "temperature_c": 950}, '"failed"'),
    ("run_experiment", {"precursors": ["BaO", "Xx2"]}, '"error"'),
    ("run_experiment", {"precursors": ["Ba(OH)2", "TiO2"]}, '"no record"'),
]
ANSWER = '```python\n[["BaO", "TiO2"], ["BaCO3", "TiO2"]]\n```'
# Known failures take places 1 and 2. The answer's one new set takes place 4, with a yield of 0.8.
RANK = 4
REWARD = 0.8 / RANK - 0.05 * (1 + 1 / 2) / sum(1 / place for place in range(1, 11))


def write_data(folder):
    """The dataset that the episode searches."""
    from synreason.parsers.formula_reader import DEFAULT_READER
    from synreason.rlef.dataset.examples import Example, bare_example
    from synreason.rlef.dataset.writing import write_dataset
    from synreason.rlef.prompts.prompt import load_prompt

    splits = {
        split: [
            Example(target, (tuple(each),), bare_example(target, DEFAULT_READER).system, (1,))
            for target, each in recipes.items()
        ]
        for split, recipes in {"train": TRAIN, **HELD_OUT}.items()
    }
    write_dataset(folder, splits, load_prompt(), [], {})
    return Path(folder)


def as_hermes(name, arguments):
    """A call as Qwen's templates spell it."""
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def write_training_data(folder, copies=1):
    """The same dataset, with the episode's row alone in the trainers' training files."""
    from synreason.rlef.dataset.examples import Example
    from synreason.rlef.dataset.writing import write_trainer_files
    from synreason.rlef.prompts.prompt import Prompt
    from synreason.scoring.references import read_experiments

    fired = tuple(read_experiments(ROW["experiments"]))
    example = Example(ROW["target"], ROW["references"], "Ba-O-Ti", experiments=fired)
    write_trainer_files(write_data(folder), "train", [example] * copies, Prompt(user="{target}"))
