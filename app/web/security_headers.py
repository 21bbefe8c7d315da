"""Tell browsers to run only our own files, and to let no other site frame or read our pages."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    b"content-security-policy": CONTENT_SECURITY_POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    # A study's link may carry a participant's id, which other sites must not be told.
    b"referrer-policy": b"same-origin",
}


class SecurityHeaders:
    """Adds each header to every answer that has not set its own."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, with_default_headers(send, _HEADERS))


def with_default_headers(send: Send, defaults: dict[bytes, bytes]) -> Send:
    async def send_with_defaults(message: Message) -> None:
        if message["type"] == "http.response.start":
            missing = defaults.copy()
            for name, _ in (own := message.get("headers", [])):
                missing.pop(name, None)
            message["headers"] = [*own, *missing.items()]
        await send(message)

    return send_with_defaults
