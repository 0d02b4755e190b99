"""What every request and answer passes through: a limit on size, and headers that keep the page local."""

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_REQUEST_BYTES = 1_000_000
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


class Guards:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            # Counting what arrives also limits a body that declares no length.
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_REQUEST_BYTES:
                raise HTTPException(
                    413, f"A request may hold {MOST_REQUEST_BYTES:,} bytes. Use 'sequela predict'."
                )
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self.app(scope, receive_within_limit, send_with_headers)
