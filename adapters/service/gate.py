"""What a request must pass before it is read: the token, and the limit on its size."""

import base64
import hmac

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .settings import ServiceSettings


def refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    # The detail may quote a lone surrogate from the request, which UTF-8 can't hold.
    printable = detail.encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": printable}, status, headers)


class Gate:
    def __init__(self, app: ASGIApp, settings: ServiceSettings) -> None:
        self._app = app
        self._token = settings.token
        self._limit = settings.max_body_bytes
        self._too_large = (
            f"the body is over {self._limit:,} bytes; send smaller batches or raise --max-body-mb"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if scope["path"] != "/health" and not self._admits(headers.get("authorization", "")):
                detail = "send the header Authorization: Bearer TOKEN"
                answer = refusal(401, detail, {"WWW-Authenticate": "Bearer"})
            elif int(headers.get("content-length", 0)) > self._limit:
                answer = refusal(413, self._too_large)
        await answer(scope, self._counted(receive), send)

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

    def _counted(self, receive: Receive) -> Receive:
        """`receive`, stopping a body that comes in chunks with no declared length."""
        size = 0

        async def receive_counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self._limit:
                raise HTTPException(413, self._too_large)
            return message

        return receive_counted
