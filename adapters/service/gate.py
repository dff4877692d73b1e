"""What a request must pass before it is read: the token, and the limits on its body."""

import asyncio
import base64
import hmac
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.status import WS_1009_MESSAGE_TOO_BIG
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .settings import ServiceSettings

# Seconds for which a client may take over its headers or pause in a body, and take over a body.
MAX_PAUSE = 30.0
MAX_UPLOAD = 300.0
# A parsed value takes up to 30 times the memory of its JSON, and parsing blocks other requests.
BYTES_PER_VALUE = 32
_ALWAYS_ALLOWED_VALUES = 10_000
_BLOCK = 1 << 16
# The server buffers this much for a connection anyway.
_SMALL_BODY = 1 << 18
_ADVICE = "send smaller batches or raise --max-body-mb"

# Is told the size of a body so far, and returns when there is memory for more.
_Hold = Callable[[int], Awaitable[None]]


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    # The detail may quote a lone surrogate from the request, which UTF-8 can't hold.
    printable = detail.encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": printable}, status, headers)


class _BodyMemory:
    """Once bodies hold `limit` bytes in all, one large body goes on and the others wait unread.

    Only bytes that have arrived count, so a client can't take the room by announcing a length.
    """

    def __init__(self, limit: int) -> None:
        self._free = limit
        self._overdrawn_by: object = None
        self._released = asyncio.Event()

    @contextmanager
    def share(self) -> Iterator[_Hold]:
        held = 0

        async def hold(size: int) -> None:
            nonlocal held
            self._free -= size - held
            held = size
            while size > _SMALL_BODY and self._free < 0 and self._overdrawn_by is not hold:
                if self._overdrawn_by is None:
                    self._overdrawn_by = hold
                else:
                    await self._released.wait()

        try:
            yield hold
        finally:
            self._free += held
            if self._overdrawn_by is hold:
                self._overdrawn_by = None
            self._released.set()
            self._released.clear()


class Gate:
    def __init__(self, app: ASGIApp, settings: ServiceSettings) -> None:
        self._app = app
        self._token = settings.token
        self._limit = settings.max_body_bytes
        self._max_values = max(_ALWAYS_ALLOWED_VALUES, self._limit // BYTES_PER_VALUE)
        self._memory = _BodyMemory(self._limit)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        with self._memory.share() as hold:
            try:
                if scope["type"] != "lifespan" and scope["path"] != "/health":
                    receive = await self._admit(scope, receive, send, hold)
            except HTTPException as error:
                answer = refusal(error.status_code, error.detail, dict(error.headers or {}))
            await answer(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send, hold: _Hold) -> Receive:
        headers = Headers(scope=scope)
        if not self._admits(headers.get("authorization", "")):
            detail = "send the header Authorization: Bearer TOKEN"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if scope["type"] == "websocket":
            return _counting_values(receive, send, self._max_values)
        self._check_size(int(headers.get("content-length", 0)))
        return _replaying(await self._body(receive, hold), receive)

    async def _body(self, receive: Receive, hold: _Hold) -> bytes:
        chunks, size, more, seconds_left = [], 0, True, MAX_UPLOAD
        try:
            while more:
                asked = time.monotonic()
                async with asyncio.timeout(min(MAX_PAUSE, seconds_left)):
                    message = await receive()
                # The wait for memory is not the client's time.
                seconds_left -= time.monotonic() - asked
                if message["type"] == "http.disconnect":
                    raise TimeoutError
                chunks.append(message.get("body", b""))
                size += len(chunks[-1])
                more = message.get("more_body", False)
                self._check_size(size)
                await hold(size)
        except (TimeoutError, asyncio.CancelledError):  # uvicorn cancels as it shuts down
            raise HTTPException(408, "the body came too slowly", {"Connection": "close"}) from None
        body = b"".join(chunks)
        if size > self._max_values and _count_values(body) > self._max_values:
            raise HTTPException(
                422, f"the body has over {self._max_values:,} JSON values; {_ADVICE}"
            )
        return body

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise HTTPException(413, f"the body is over {self._limit:,} bytes; {_ADVICE}")

    def _admits(self, authorization: str) -> bool:
        if self._token is None:
            return True
        scheme, _, credentials = authorization.partition(" ")
        offered = credentials.strip().encode()
        # OpenRLHF and slime can't set a header, but they send a URL's password this way.
        if scheme.lower() == "basic":
            try:
                offered = base64.b64decode(offered).partition(b":")[2]
            except ValueError:
                return False
        elif scheme.lower() != "bearer":
            return False
        return hmac.compare_digest(offered, self._token.encode())


def _count_values(body: bytes) -> int:
    """About how many keys and values some JSON holds, without parsing it."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    count, in_string = 0, False
    for start in range(0, len(unescaped), _BLOCK):
        parts = unescaped[start : start + _BLOCK].split(b'"')
        # In UTF-16 an escape is not seen, so what the strings hold is counted too.
        outside = b"".join(parts if b"\0" in body[:4] else parts[in_string::2])
        count += sum(map(outside.count, (b",", b":", b"[", b"{")))
        in_string ^= len(parts) % 2 == 0
    return count


def _counting_values(receive: Receive, send: Send, most: int) -> Receive:
    """For a WebSocket. The server itself limits the bytes of a message."""

    async def checked() -> Message:
        message = await receive()
        if _count_values(message.get("bytes") or (message.get("text") or "").encode()) <= most:
            return message
        reason = f"the message has over {most:,} JSON values"
        await send({"type": "websocket.close", "code": WS_1009_MESSAGE_TOO_BIG, "reason": reason})
        return {"type": "websocket.disconnect", "code": WS_1009_MESSAGE_TOO_BIG}

    return checked


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
