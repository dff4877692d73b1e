"""`synreason serve`."""

import os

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
    default=_DEFAULT.max_body_bytes // MEGABYTE,
    help="Larger requests get 413.",
)
@click.option(
    "--max-batch", type=_POSITIVE, default=_DEFAULT.max_batch, help="Larger batches get 422."
)
@click.option("--allow-no-token", is_flag=True, help="Serve other machines without a token.")
def command(
    scorer: Scorer,
    host: str,
    port: int,
    workers: int,
    max_body_mb: int,
    max_batch: int,
    allow_no_token: bool,
) -> None:
    """Serve the reward over HTTP.

    If SYNREASON_TOKEN is set, requests must carry it. An address other than loopback needs it.
    """
    token = os.environ.get(TOKEN_VARIABLE)
    settings = ServiceSettings(
        host, port, workers, max_body_mb * MEGABYTE, max_batch, token, allow_no_token
    )
    for module in ("fastapi", "uvicorn"):
        require(module, "serve")
    from ..adapters.service.workers import serve

    announce(scorer)
    serve(scorer, settings)
