"""How the baseline's suggestions for one target are printed."""

from collections.abc import Sequence

import click

from ..chemistry.conditions import Conditions
from ..rlef.generation.baseline import Suggestion
from .output import print_table, printable

_DOIS_SHOWN = 2


def firing_columns(stated: Sequence[Conditions], sets: int) -> tuple[list[str], list[list[str]]]:
    """The headers, and each set's cells. There are none if the answer states no conditions."""
    if not stated:
        return [], [[]] * sets
    return ["°C", "atmosphere"], [
        ["" if each.temperature_c is None else f"{each.temperature_c:g}", each.atmosphere or ""]
        for each in stated
    ]


def print_suggestions(
    target: str, suggestions: Sequence[Suggestion], conditions: Sequence[Conditions]
) -> None:
    """The sets, each with the numbers of its nearest training recipes, and then those."""
    precedents = dict.fromkeys(recipe for each in suggestions for recipe in each.precedents)
    numbers = {recipe: f"[{number}]" for number, recipe in enumerate(precedents, start=1)}
    any_fails = any(each.fault for each in suggestions)
    stated, firings = firing_columns(conditions, len(suggestions))
    headers = ["rank", "precursors", *stated, "probability", "nearest recipes"]
    print_table(
        [*headers, *["fails verify"] * any_fails],
        [
            (
                rank,
                " + ".join(each.precursors),
                *firings[rank - 1],
                f"{each.probability:.3f}" if each.probability >= 0.001 else "<0.001",
                " ".join(numbers[recipe] for recipe in each.precedents),
                *[each.fault or ""] * any_fails,
            )
            for rank, each in enumerate(suggestions, start=1)
        ],
        title=target,
    )
    click.echo()
    for recipe, number in numbers.items():
        papers = list({doi.lower(): doi for doi in recipe.dois}.values())  # DOIs have no case
        dois = ", ".join(papers[:_DOIS_SHOWN]) or "no DOI"
        if (more := len(papers) - _DOIS_SHOWN) > 0:
            dois += f" and {more} more"
        click.echo(
            printable(f"{number} {recipe.target} from {' + '.join(recipe.precursors)} ({dois})")
        )
    if warning := suggestions[0].warning:
        click.echo(f"Warning: {warning}")
    click.echo()
