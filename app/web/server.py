"""Put the web application together."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from sqlalchemy import exc

from voxage.analysis.words import counted

from ..services.studies.stimuli import unplayable
from ..settings import Settings
from ..storage import open_store
from . import listen
from .admin import account, api_reference, participants, results, setup, sign_in, users
from .admin.guard import Guard
from .dependencies import StoreDep
from .errors import add_error_handlers
from .middleware import BodyLimit, PublicAddress, SecurityHeaders
from .pages import APP_FOLDER

HEALTH_PATIENCE_S = 3
_DAMAGED = "{} cannot be served. Run `voxage check`."
# A thread of its own, since a database that hangs soon has all the others waiting.
_HEALTH = ThreadPoolExecutor(1, thread_name_prefix="health")
# Windows takes these from its registry, where .js is often text/plain. Browsers would not run it.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_ADMIN_ROUTERS = (
    sign_in.pages,
    account.pages,
    users.pages,
    api_reference.pages,
    setup.router,
    results.router,
    participants.router,
)


async def health(store: StoreDep) -> dict[str, str]:
    """200 once the database answers, and 503 while it does not.

    The status is "damaged" while a clip cannot be served. That is still 200, since a proxy that
    took the server away would stop everybody's answers.
    """
    ping = asyncio.get_running_loop().run_in_executor(_HEALTH, store.ping, HEALTH_PATIENCE_S)
    try:
        await asyncio.wait_for(ping, HEALTH_PATIENCE_S)
    except TimeoutError:
        raise exc.TimeoutError("The database has stopped answering.") from None
    if lost := await asyncio.get_running_loop().run_in_executor(_HEALTH, unplayable, store):
        return {"status": "damaged", "detail": _DAMAGED.format(counted(len(lost), "clip"))}
    return {"status": "ok"}


def create_app(settings: Settings | None = None) -> FastAPI:
    store = open_store(settings or Settings(), serving=True)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        store.close()

    app = FastAPI(
        title="voxage",
        version=version("voxage"),
        lifespan=lifespan,
        # The interactive API pages load scripts from a third party.
        docs_url=None,
        redoc_url=None,
        # Traces would hold listeners' addresses, and even asking for a tracer costs each request.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.store = store
    add_error_handlers(app)

    for router in listen.routers:
        app.include_router(router)
    app.get("/healthz", tags=["health"])(health)
    for router in _ADMIN_ROUTERS:
        app.include_router(router)
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", GZipMiddleware(StaticFiles(directory=APP_FOLDER / "static")))

    # A request meets the last of these first.
    app.add_middleware(listen.AnswerShortcut, store=store)
    app.add_middleware(BodyLimit, max_upload_mb=store.settings.max_upload_mb)
    app.add_middleware(Guard, store=store)
    app.add_middleware(SecurityHeaders)
    if url := store.settings.public_url:
        app.add_middleware(PublicAddress, url=url)
    return app
