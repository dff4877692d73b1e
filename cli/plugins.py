"""`synreason plugins`: what a config can name."""

import inspect
from pathlib import Path
from typing import Any

import click

from ..rlef.generation.predicting import backend_catalog
from ..scoring.config import load_config
from ..scoring.plugins import Catalog, Registry, anchored
from .options import plugin_option
from .output import print_json, print_table


@click.command()
@plugin_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
def command(plugins: tuple[str, ...], as_json: bool) -> None:
    """List the normalizers, parsers, rewards, energies, back ends and presets."""
    named = anchored(plugins, Path())
    registry = Registry(named)
    catalogs: list[Catalog[Any]] = [
        registry.normalizers,
        registry.parsers,
        registry.rewards,
        registry.energies,
        backend_catalog(registry),
    ]
    components = [
        {
            "kind": catalog.kind,
            "name": name,
            "origin": catalog.origins[name],
            "options": list(component.model_fields),
            "summary": inspect.cleandoc(component.__doc__ or "").partition("\n")[0],
        }
        for catalog in catalogs
        for name, component in catalog.classes.items()
    ]
    components += [
        {
            "kind": "preset",
            "name": name,
            "origin": origin,
            "options": [],
            "summary": _terms(name, named),
        }
        for name, origin in registry.preset_origins.items()
    ]
    if as_json:
        print_json(components)
        return
    rows = (
        [c["kind"], c["name"], c["origin"], c["summary"], ", ".join(c["options"])]
        for c in components
    )
    print_table(["kind", "name", "from", "what it does", "options"], rows)


def _terms(preset: str, plugins: list[str]) -> str:
    config, *_ = load_config(preset, {}, plugins)
    return " + ".join(term.name for term in (*config.terms, *config.tie_breakers))
