"""Runs the service in uvicorn's worker processes."""

import base64
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from multiprocessing.process import BaseProcess

import uvicorn
from fastapi import FastAPI

from .connections import BACKLOGS_IN_FILE_LIMIT, ImpatientProtocol, raise_file_limit
from .settings import ServiceSettings

# uvicorn starts workers from an import path alone. They get the parent's scorer this way, and so
# score alike even if one is restarted after the config file has changed.
_HANDOVER_VARIABLE = "_SYNREASON_SERVICE"
# Seconds that requests under way get, once the service is told to stop.
GRACE = 5


def serve(make_app: Callable[[], FastAPI], settings: ServiceSettings) -> None:
    os.environ[_HANDOVER_VARIABLE] = base64.b64encode(pickle.dumps(make_app)).decode()
    uvicorn.run(
        f"{__name__}:{worker_app.__name__}",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        access_log=False,
        http=ImpatientProtocol,
        backlog=raise_file_limit() // BACKLOGS_IN_FILE_LIMIT,
        ws_max_size=settings.max_body_bytes,
        # Compressed, one packet could hold hundreds of messages of that size.
        ws_per_message_deflate=False,
        ws_ping_timeout=120,
        # Longer than clients keep an idle connection, which could else close under a request.
        timeout_keep_alive=120,
        # On a node busy with training, the default of 5 s gets healthy workers killed.
        timeout_worker_healthcheck=60,
        timeout_graceful_shutdown=GRACE,
    )


def worker_app() -> FastAPI:
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_with, args=[parent], daemon=True).start()
    make_app: Callable[[], FastAPI] = pickle.loads(base64.b64decode(os.environ[_HANDOVER_VARIABLE]))
    return make_app()


def _stop_with(parent: BaseProcess) -> None:
    """Orphans would hold the port, and go on giving a reward that the user believes replaced."""
    parent.join()
    signal.raise_signal(signal.SIGTERM)
