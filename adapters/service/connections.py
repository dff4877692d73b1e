"""uvicorn has no time-out for headers, and its limit on connections refuses `/health` too."""

import asyncio
import sys
from contextlib import suppress

from uvicorn.protocols.http.h11_impl import H11Protocol

from . import gate

_MAX_OPEN_FILES = 32_768
# asyncio accepts a whole backlog on each turn of its loop, and takes four turns to close one.
BACKLOGS_IN_FILE_LIMIT, _SPARE_BACKLOGS = 16, 5


def raise_file_limit() -> int:
    """Allow as many open files as the system does, since each connection is one."""
    if sys.platform == "win32":
        return _MAX_OPEN_FILES
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _MAX_OPEN_FILES)), hard))
    return min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], _MAX_OPEN_FILES)


class ImpatientProtocol(H11Protocol):
    """Hangs up on a client whose headers are late, or whose place a new client needs."""

    _deadline: asyncio.TimerHandle | None = None
    _last_heard = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()
        if len(self.connections) > self.config.backlog * (BACKLOGS_IN_FILE_LIMIT - _SPARE_BACKLOGS):
            ours = (each for each in self.connections if isinstance(each, ImpatientProtocol))
            waiting = (each for each in ours if not each._has_request() or each.cycle.more_body)
            min(waiting, key=lambda each: each._last_heard)._hang_up()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._watch()

    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _watch(self) -> None:
        self._last_heard = self.loop.time()
        # A connection also leaves the set when it becomes a WebSocket.
        if self in self.connections and not self._has_request():
            self._deadline = self._deadline or self.loop.call_later(gate.MAX_PAUSE, self._hang_up)
        elif self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _hang_up(self) -> None:
        self.connections.discard(self)
        self.transport.abort()
