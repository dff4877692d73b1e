"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..files.writing import refuse_overwriting
from ..rewards.builtin import PRESETS
from ..scoring.scorer import Scorer

Command = Callable[..., Any]


plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="MODULE|FILE",
    help="Load the components in a module or a Python file; repeatable.",
)


def scorer_options(default: str = "paper") -> Callable[[Command], Command]:
    """Add --preset, --config, --k and --ignore, and pass the command one `scorer` instead."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--preset", metavar="NAME", help=f"{', '.join(PRESETS)}.  [default: {default}]"
        )
        @click.option(
            "--config",
            type=click.Path(dir_okay=False, path_type=Path),
            help="A TOML, YAML or JSON config, instead of a preset.",
        )
        @click.option("--k", type=int, help="How many sets count.  [default: the config's, 10]")
        @click.option(
            "--ignore",
            multiple=True,
            metavar="FORMULAS",
            help="Species left out of every set, such as O2,H2O.",
        )
        @plugin_option
        @functools.wraps(command)
        def with_scorer(
            *arguments: Any,
            preset: str | None,
            config: Path | None,
            k: int | None,
            ignore: tuple[str, ...],
            plugins: tuple[str, ...],
            **options: Any,
        ) -> Any:
            if preset and config:
                raise click.UsageError("Give --preset or --config. A config can name its preset.")
            if config:
                refuse_overwriting([config], [options.get("out"), options.get("html")])
            overrides: dict[str, Any] = {} if k is None else {"k": k}
            if ignore:
                overrides["ignore"] = [s.strip() for value in ignore for s in value.split(",")]
            scorer = Scorer(config or preset or default, plugins=plugins, **overrides)
            return command(*arguments, scorer=scorer, **options)

        return with_scorer

    return decorate


def normalizer_options(command: Command) -> Command:
    """Add --config and --plugin to a command that only reads formulas, and pass it one `scorer`."""

    @click.option(
        "--config",
        type=click.Path(dir_okay=False, path_type=Path),
        help="A config whose normalizers to use, and in verify its checks.",
    )
    @plugin_option
    @functools.wraps(command)
    def with_scorer(
        *arguments: Any, config: Path | None, plugins: tuple[str, ...], **options: Any
    ) -> Any:
        refuse_overwriting(filter(None, [config]), [options.get("out")])
        return command(*arguments, scorer=Scorer(config or "paper", plugins=plugins), **options)

    return with_scorer
