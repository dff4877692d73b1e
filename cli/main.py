"""The `synreason` command."""

import importlib
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from .. import __version__
from ..errors import SynreasonError
from ..files.settings import nearest
from ..notices import logger

# Each lives in the module of its name, which is imported only when needed.
_COMMANDS = (
    "score",
    "explain",
    "normalize",
    "verify",
    "data",
    "predict",
    "evaluate",
    "benchmark",
    "audit",
    "preflight",
    "serve",
    "train",
    "export",
    "study",
    "plugins",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _COMMANDS:
            ctx.fail(f"No such command {cmd_name!r}.{nearest(cmd_name, _COMMANDS)}")
        command: click.Command = importlib.import_module(f".{cmd_name}", __package__).command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _open_closed_streams()
        # --help and --version print from here.
        with _plain_errors(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _plain_errors(ctx), _notices_printed():
            return super().invoke(ctx)


class _NoticePrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from .output import note

        note(record.getMessage())


@contextmanager
def _notices_printed() -> Iterator[None]:
    logger.addHandler(printer := _NoticePrinter())
    try:
        yield
    finally:
        logger.removeHandler(printer)


@contextmanager
def _plain_errors(ctx: click.Context) -> Iterator[None]:
    try:
        try:
            yield
        finally:
            # A full disk or a closed pipe must show here, not while Python shuts down.
            sys.stdout.flush()
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        ctx.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        _drop_unwritten_output()
        ctx.exit(141)
    except OSError as error:
        _drop_unwritten_output()
        cause = error.strerror or str(error)
        place = f"{error.filename}: " if error.filename else ""
        raise click.ClickException(place + cause) from error
    except SynreasonError as error:
        if os.environ.get("SYNREASON_TRACEBACK"):
            raise
        raise click.ClickException(str(error)) from error


def _open_closed_streams() -> None:
    """Python leaves None for a standard stream that the caller closed."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))


def _drop_unwritten_output() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="synreason")
def main() -> None:
    """Rewards and verification for teaching language models inorganic synthesis."""
