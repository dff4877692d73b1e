"""The options that choose a model and its prompt."""

import functools
from typing import Any

import click

from ..errors import ConfigError
from ..files.settings import read_option
from ..rlef.generation.predicting import ModelOptions
from .options import Command


def prompt_options(command: Command) -> Command:
    """Add --prompt, --k, --thinking and --shots. Each is None unless given."""
    for option in (
        click.option(
            "--shots",
            type=click.IntRange(0),
            help="Show so many of the training split's nearest recipes, from other systems.",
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
            help="paper, short, conditions, or a template file.  [default: paper]",
        ),
    ):
        command = option(command)
    return command


_OPTIONS = (
    click.option(
        "--backend",
        metavar="NAME",
        help="baseline, transformers, vllm, openai, or a plugin's.  "
        "[default: openai with --base-url, transformers with --model, otherwise baseline]",
    ),
    click.option(
        "--model", help="A name on the hub or the server, or a model's or adapter's folder."
    ),
    click.option("--adapter", metavar="FOLDER", help="A LoRA adapter for --model."),
    click.option("--base-url", metavar="URL", help="The server, such as http://127.0.0.1:8000/v1."),
    click.option(
        "-o",
        "--option",
        "pairs",
        multiple=True,
        metavar="KEY=VALUE",
        help="An option of the back end, such as batch_size=8. `synreason plugins` lists them.",
    ),
    prompt_options,
    click.option("--temperature", type=float, help="0 is greedy.  [default: 0.2]"),
    click.option("--top-p", type=float, help="Draw from the likeliest tokens, up to this share."),
    click.option(
        "--max-tokens", type=int, help="Longest reply, with its reasoning.  [default: 2048]"
    ),
    click.option("--seed", type=int, help="[default: 0]"),
)


def model_options(command: Command) -> Command:
    """Add the options, and pass the command one `model`, of those that were given, instead."""

    @functools.wraps(command)
    def with_model(
        *arguments: Any, pairs: tuple[str, ...], prompt_source: str | None, **options: Any
    ) -> Any:
        try:
            options |= {"options": dict(map(read_option, pairs)) or None, "prompt": prompt_source}
        except ConfigError as error:
            raise click.UsageError(f"-o {error}") from None
        values = {key: options.pop(key) for key in ModelOptions.__annotations__}
        given = {key: value for key, value in values.items() if value is not None}
        return command(*arguments, model=given, **options)

    decorated: Command = with_model
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
