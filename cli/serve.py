"""`synreason serve`."""

import os
from functools import partial
from typing import Any

import click

from ..adapters.scoring import announce
from ..adapters.service.settings import MEGABYTE, TOKEN_VARIABLE, ServiceSettings
from ..extras import require
from ..scoring.scorer import Scorer
from .options import scorer_options

_DEFAULT = ServiceSettings()
_POSITIVE = click.IntRange(min=1)


@click.command("serve", context_settings={"show_default": True})
@scorer_options()
@click.option("--host", default=_DEFAULT.host, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=_DEFAULT.port, help="0 takes a free one."
)
@click.option("--workers", type=_POSITIVE, default=_DEFAULT.workers, help="Scoring processes.")
@click.option(
    "--max-body-mb",
    type=_POSITIVE,
    show_default=f"{_DEFAULT.max_body_bytes // MEGABYTE}, or 1 with --openenv",
    help="Larger requests and messages are refused.",
)
@click.option(
    "--max-batch", type=_POSITIVE, default=_DEFAULT.max_batch, help="Larger batches get 422."
)
@click.option("--allow-no-token", is_flag=True, help="Serve other machines without a token.")
@click.option("--openenv", metavar="FOLDER", help="Serve this dataset's episodes instead.")
@click.option("--tools", metavar="NAME,...", show_default="all", help="The episodes' tools.")
@click.option("--max-experiments", type=click.IntRange(0), show_default="K", help="In an episode.")
@click.option("--max-turns", type=click.IntRange(0), show_default="20", help="In an episode.")
def command(
    scorer: Scorer,
    host: str,
    port: int,
    workers: int,
    max_body_mb: int | None,
    max_batch: int,
    allow_no_token: bool,
    openenv: str | None,
    **episodes: Any,
) -> None:
    """Serve the reward over HTTP, or the environment to OpenEnv's clients.

    If SYNREASON_TOKEN is set, requests must carry it. An address other than loopback needs it.
    """
    episodes = {name: value for name, value in episodes.items() if value is not None}
    if episodes and openenv is None:
        raise click.UsageError("--tools, --max-experiments and --max-turns need --openenv.")
    token = os.environ.get(TOKEN_VARIABLE)
    usual = _DEFAULT.max_body_bytes if openenv is None else MEGABYTE
    limit = max_body_mb * MEGABYTE if max_body_mb else usual
    settings = ServiceSettings(host, port, workers, limit, max_batch, token, allow_no_token)
    for module in ("fastapi", "uvicorn"):
        require(module, "serve" if openenv is None else "openenv")
    from ..adapters.service.app import create_app
    from ..adapters.service.workers import serve

    make_app = partial(create_app, scorer, settings)
    if openenv is not None:
        from ..adapters.environment.openenv_server import episodes_app

        if "tools" in episodes:
            episodes["tools"] = episodes["tools"].replace(",", " ").split()
        make_app = partial(episodes_app, openenv, scorer, settings, **episodes)
        # A worker would show bad data as a traceback, and be started again and again.
        make_app()
    announce(scorer)
    serve(make_app, settings)
