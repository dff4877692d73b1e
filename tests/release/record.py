"""Records what the installed synreason offers and stores: `python record.py FOLDER`.

`0.1.0/` is the output of the first release. Never edit it; record a later release beside it.
"""

import importlib
import inspect
import json
import os
import pickle
import pkgutil
import sys
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

import click
from pydantic import BaseModel

import synreason
from synreason.adapters.service import create_app
from synreason.adapters.service_settings import ServiceSettings
from synreason.adapters.trl import make_reward
from synreason.cli.main import main
from synreason.rlef.generation.backends.builtin import backend_catalog
from synreason.rlef.training.pipeline import train
from synreason.rlef.training.recipe import Recipe, load_recipe
from synreason.rlef.training.run_folder import RunFolder

PUBLIC = (
    *("synreason", "synreason.testing", "synreason.rlef.generation"),
    *(f"synreason.adapters.{name}" for name in ("trl", "verl", "openrlhf", "swift")),
)
ROOMS = ("adapters", "cli", "parsers", "rewards", "rlef", "testing")
PRESETS = ("paper", "lenient", "constrained", "shaped")
RECIPE = """\
format_version = 1
recipe = "cpu-tiny"
k = 2
warm_start = { hidden_size = 16, layers = 1, steps = 20, batch_size = 8, invented_targets = 50 }

[grpo]
steps = 3
batch_size = 4
mini_batch_size = 4
micro_batch_size = 16
response_tokens = 10
checkpoint_every = 1
"""


def shown(value):
    return repr(sorted(value) if isinstance(value, frozenset) else value)


def parameters(function):
    """Each parameter's name, kind and default."""
    with suppress(ValueError, TypeError):
        return [
            [p.name, p.kind.name, None if p.default is p.empty else shown(p.default)]
            for p in inspect.signature(function).parameters.values()
        ]
    return []


def signatures(modules=PUBLIC):
    found = {}
    for module in map(importlib.import_module, modules):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}:{name}"
            found[path] = parameters(value)
            for owner in value.__mro__[::-1] if isinstance(value, type) else ():
                if owner.__module__.startswith("synreason"):
                    for member in vars(owner):
                        if not member.startswith(("_", "model_")):
                            found[f"{path}.{member}"] = parameters(getattr(value, member))
    return found


def flags(command=main, path="synreason"):
    found = {
        f"{path} {flag}": getattr(parameter, "is_flag", False)
        for parameter in command.params
        if isinstance(parameter, click.Option)
        for flag in (*parameter.opts, *parameter.secondary_opts)
    }
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        found |= flags(command.get_command(None, name), f"{path} {name}")
    return found


def routes():
    schema = create_app(synreason.Scorer(), ServiceSettings()).openapi()
    found = [f"{method} {path}" for path, methods in schema["paths"].items() for method in methods]
    models = schema["components"]["schemas"]
    return found + [
        f"{name}.{field}" for name in models for field in models[name].get("properties", ())
    ]


def keys(model, prefix):
    for name, field in model.model_fields.items():
        yield f"{prefix}.{name}"
        for inner in (field.annotation, *getattr(field.annotation, "__args__", ())):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from keys(inner, f"{prefix}.{name}")


def settings():
    """Hooks, config and recipe keys, and each component with its options."""
    from synreason import hooks
    from synreason.registry import Registry

    found = [name for name in vars(hooks) if name.startswith("register_")]
    found += [*keys(synreason.Config, "config"), *keys(Recipe, "recipe")]
    registry = Registry()
    for catalog in (registry.normalizers, registry.parsers, registry.rewards, backend_catalog()):
        for name, component in catalog.classes.items():
            found += [f"{catalog.kind}.{name}", *keys(component, f"{catalog.kind}.{name}")]
    return found


def classes():
    """Every module, with the classes that it defines."""
    names = {"synreason", *(f"synreason.{room}" for room in ROOMS)}
    for name in list(names):
        path = importlib.import_module(name).__path__
        names.update(found.name for found in pkgutil.walk_packages(path, f"{name}."))
    found = {}
    for name in sorted(names):
        with suppress(synreason.MissingExtraError):
            found[name] = [
                key
                for key, value in vars(importlib.import_module(name)).items()
                if isinstance(value, type) and value.__module__ == name and key[0] != "_"
            ]
    return found


def begin_training(out, stage_name, after):
    """Start the recipe in the working folder, and press Ctrl-C so far into a stage."""

    @contextmanager
    def stage(title, total):
        steps = []

        def advance(n):
            steps.append(n)
            if title == stage_name and sum(steps) >= after:
                raise KeyboardInterrupt

        yield advance

    with suppress(KeyboardInterrupt):
        train(load_recipe("recipe.toml"), RunFolder(out), Path("dataset"), stage=stage)


def store_files():
    """A dataset of model-written recipes, half of a generation file, and a run just begun."""
    first, second = "Mg Ca Sr Ba Zn Cd".split(), "Ti Zr Hf Sn Ge Si".split()
    rows = [
        f"{a}{b}O3,{source} + {b}O2"
        for (i, a), (j, b) in product(enumerate(first), enumerate(second))
        for source in [f"{a}CO3", *[f"{a}(NO3)2", f"{a}O"] * ((i + j) % 2)]
    ]
    rows += ["LiFePO4/C,Li2CO3 + FePO4", "Y3Al5O12:Ce,Y2O3 + Al2O3 + CeO2"]
    # Slips that the first release took for formulas.
    rows += ["NaTaO3,NaHCo3 + Ta2O5", "LiMnPo4,Li3Po4 + MnO"]
    Path("recipes.csv").write_text("\n".join(["target,precursors", *rows, ""]))
    Path("recipe.toml").write_text(RECIPE)
    for command in (
        "data prepare --source recipes.csv --prompt short --out dataset",
        "predict --data dataset --split train --k 3 --out whole.jsonl",
    ):
        main(command.split(), standalone_mode=False)
    lines = Path("whole.jsonl").read_text().splitlines(keepends=True)
    Path("unfinished.jsonl").write_text("".join(lines[:5]) + lines[5][:20])
    record = json.loads(Path("whole.run.json").read_text()) | {"rows": 5}
    Path("unfinished.run.json").write_text(json.dumps(record, indent=2) + "\n")
    begin_training("run", "Writing lessons", 1)
    Path("run/.lock").unlink(missing_ok=True)
    begun = Path("run/run.json")
    begun.write_text(begun.read_text().replace(f"{Path.cwd()}/", ""))


def store_pickles():
    reply, references = '```\n[["BaO"], ["TiO2", "BaCO3"]]\n```', [["BaCO3", "TiO2"]]
    values = {
        **{preset: synreason.Scorer(preset) for preset in PRESETS},
        "custom": synreason.Scorer(k=3, normalizers=["verbatim"], tie_breakers=["charge"]),
        "formula": synreason.normalize("LiOH·H2O"),
        "score": synreason.score(reply, references),
        "config": synreason.Scorer("shaped").config,
        "trl": make_reward("constrained"),
    }
    Path("values.pickle").write_bytes(pickle.dumps(values))
    return {name: values[name].fingerprint for name in (*PRESETS, "custom")}


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    store_files()
    surface = {
        "fingerprints": store_pickles(),
        "classes": classes(),
        "signatures": signatures(),
        "flags": flags(),
        "routes": routes(),
        "settings": settings(),
    }
    parts = (f'"{name}": {json.dumps(part)}' for name, part in surface.items())
    Path("surface.json").write_text("{" + ",\n".join(parts) + "}\n")
