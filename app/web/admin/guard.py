"""Deny by default: nothing under /admin or /api/admin is routed until it is known who asks.

Writes also need the admin role and, from a browser, the session's CSRF token. A route that forgets
to ask for either is therefore still safe.
"""

import hmac
import re
from urllib.parse import parse_qs

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...services.accounts import find_credential
from ...storage import Store
from ..body_limit import MAX_REQUEST_MB, check_stated_length, limited
from ..errors import STORAGE_FAILURES, answer_to
from ..security_headers import with_default_headers
from .access import Viewer, require_admin
from .cookies import read_cookie
from .sign_in import sign_in_page

# `$` also matches before a final newline, as it does in the router's own patterns.
_GUARDED = re.compile(r"(/api)?/admin(/|$)")
_OWN_ACCOUNT = "/admin/account/"


class Guard:
    def __init__(self, app: ASGIApp, store: Store) -> None:
        self.app = app
        self.store = store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if not _GUARDED.match(path):
            return await self.app(scope, receive, send)
        request = Request(scope, limited(receive, MAX_REQUEST_MB))
        app = self.app
        try:
            if viewer := await run_in_threadpool(self._identify, request):
                request.state.viewer = viewer
                if request.method not in ("GET", "HEAD"):
                    receive = await _permit_write(request, viewer, path, receive)
            else:
                app = _ask_to_sign_in(request, path)
        except (HTTPException, ClientDisconnect, *STORAGE_FAILURES) as error:
            app = answer_to(request, error)
        private = with_default_headers(send, {b"cache-control": b"private, no-cache"})
        return await app(scope, receive, private)

    def _identify(self, request: Request) -> Viewer | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            found = find_credential(self.store, "token", token.strip())
            return Viewer(found, None) if found else None
        secret = read_cookie(request, "session")
        if not secret or not (session := find_credential(self.store, "session", secret)):
            return None
        return Viewer(session, hmac.new(secret.encode(), b"csrf", "sha256").hexdigest())


def _ask_to_sign_in(request: Request, path: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"}
    if path.startswith("/api/"):
        detail = "Sign in, or send an API token as 'Authorization: Bearer TOKEN'."
        return answer_to(request, HTTPException(401, detail, challenge))
    next_path = path if request.method == "GET" else "/admin"
    response = sign_in_page(request, next_path, status=401)
    response.headers.update(challenge)
    return response


async def _permit_write(request: Request, viewer: Viewer, path: str, receive: Receive) -> Receive:
    """Refuse the write, or give what the route should read its body from."""
    if not path.startswith(_OWN_ACCOUNT):
        await require_admin(viewer)
    if viewer.csrf_token is None:
        return receive
    sent = request.headers.get("x-csrf-token", "")
    is_form = request.headers.get("content-type", "").startswith("application/x-www-form")
    if is_form and not sent:
        check_stated_length(request.scope, MAX_REQUEST_MB)
        body = await request.body()
        sent = parse_qs(body.decode("latin-1")).get("csrf", [""])[0]
        receive = _replaying(body, receive)
    if not hmac.compare_digest(sent.encode(), viewer.csrf_token.encode()):
        raise HTTPException(403, "That page is out of date. Reload it and try again.")
    return receive


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
