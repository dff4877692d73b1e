"""`synreason plugins`: what a config can name."""

import inspect
from pathlib import Path
from typing import Any

import click

from ..core.plugin_names import anchored
from ..core.registry import BUILT_IN, Catalog, Registry
from ..rlef.generation.backends.builtin import backend_catalog
from .options import plugin_option
from .output import print_json, print_table


@click.command()
@plugin_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
def command(plugins: tuple[str, ...], as_json: bool) -> None:
    """List the normalizers, parsers, rewards, energies and back ends."""
    named = anchored(plugins, Path())
    registry = Registry(named)
    catalogs: list[Catalog[Any]] = [
        registry.normalizers,
        registry.parsers,
        registry.rewards,
        registry.energies,
        backend_catalog(named),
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
        # The built-in energies are no more than options of `thermodynamics`.
        if catalog is not registry.energies or catalog.origins[name] != BUILT_IN
    ]
    if as_json:
        print_json(components)
        return
    rows = (
        [c["kind"], c["name"], c["origin"], c["summary"], ", ".join(c["options"])]
        for c in components
    )
    print_table(["kind", "name", "from", "what it does", "options"], rows)
