"""The options that choose a prompt."""

import click

from .options import Command


def prompt_options(command: Command) -> Command:
    """Add --prompt, --k, --thinking and --shots. Each is None unless given."""
    for option in (
        click.option(
            "--shots",
            type=click.IntRange(0),
            help="Show so many of the nearest training recipes, from other material systems.",
        ),
        click.option(
            "--thinking/--no-thinking",
            default=None,
            help="Whether the model thinks before it answers.  [default: the prompt's, on]",
        ),
        click.option(
            "--k",
            type=click.IntRange(1, 1000),
            help="How many sets to ask for.  [default: the prompt's, 10]",
        ),
        click.option(
            "--prompt",
            "prompt_source",
            metavar="NAME|FILE",
            help="paper, short, or a template file.  [default: paper]",
        ),
    ):
        command = option(command)
    return command
