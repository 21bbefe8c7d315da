"""Refuse a request that is too large: at once if it says so, else as soon as it proves to be."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .errors import answer_to

MB = 1_000_000
MAX_REQUEST_MB = 1
# Only signed-in admins get this far on this path, and what they send is streamed to disk.
_UPLOAD = re.compile(r"/api/admin/uploads/[^/]+/files")


class BodyLimit:
    def __init__(self, app: ASGIApp, max_upload_mb: int) -> None:
        self.app = app
        self.max_upload_mb = max_upload_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        is_upload = _UPLOAD.fullmatch(scope["path"], len(scope.get("root_path", "")))
        limit_mb = self.max_upload_mb if is_upload else MAX_REQUEST_MB
        try:
            check_stated_length(scope, limit_mb)
        except HTTPException as error:
            return await answer_to(Request(scope), error)(scope, receive, send)
        return await self.app(scope, limited(receive, limit_mb), send)


def check_stated_length(scope: Scope, limit_mb: int) -> None:
    for name, value in scope["headers"]:
        if name == b"content-length" and value.isdigit() and int(value) > limit_mb * MB:
            raise _too_large(limit_mb)


def limited(receive: Receive, limit_mb: int) -> Receive:
    """Count what arrives, since a chunked body states no length."""
    received = 0

    async def counting_receive() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit_mb * MB:
            raise _too_large(limit_mb)
        return message

    return counting_receive


def _too_large(limit_mb: int) -> HTTPException:
    detail = f"The request is larger than the limit of {limit_mb:,} MB."
    if limit_mb != MAX_REQUEST_MB:
        detail += " Raise VOXAGE_MAX_UPLOAD_MB, or import it on the server's command line."
    return HTTPException(413, detail)
