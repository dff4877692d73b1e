"""What a request must pass before it is read: the token, and the limits on its body."""

import asyncio
import base64
import hmac

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .settings import ServiceSettings

# Seconds for which a client may pause within a body, and may take over all of it.
MAX_PAUSE = 30.0
MAX_UPLOAD = 300.0
# A parsed value takes up to 30 times the memory of its JSON, and parsing blocks other requests.
BYTES_PER_VALUE = 32
_ALWAYS_ALLOWED_VALUES = 10_000
_BLOCK = 1 << 16
_ADVICE = "send smaller batches or raise --max-body-mb"


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    # The detail may quote a lone surrogate from the request, which UTF-8 can't hold.
    printable = detail.encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": printable}, status, headers)


class Gate:
    def __init__(self, app: ASGIApp, settings: ServiceSettings) -> None:
        self._app = app
        self._token = settings.token
        self._limit = settings.max_body_bytes
        self._max_values = max(_ALWAYS_ALLOWED_VALUES, self._limit // BYTES_PER_VALUE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and scope["path"] != "/health":
            try:
                receive = _replaying(await self._body(Headers(scope=scope), receive), receive)
            except HTTPException as error:
                answer = refusal(error.status_code, error.detail, dict(error.headers or {}))
        await answer(scope, receive, send)

    async def _body(self, headers: Headers, receive: Receive) -> bytes:
        if not self._admits(headers.get("authorization", "")):
            detail = "send the header Authorization: Bearer TOKEN"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        self._check_size(int(headers.get("content-length", 0)))
        chunks, size, more = [], 0, True
        try:
            async with asyncio.timeout(MAX_UPLOAD):
                while more:
                    async with asyncio.timeout(MAX_PAUSE):
                        message = await receive()
                    if message["type"] == "http.disconnect":
                        raise TimeoutError
                    chunks.append(message.get("body", b""))
                    size += len(chunks[-1])
                    more = message.get("more_body", False)
                    self._check_size(size)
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


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
