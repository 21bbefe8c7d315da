"""Hand a job to a side process, and pass what it made on to the browser untouched."""

import gzip
import hashlib
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Self

from fastapi import Depends, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response

from voxage.analysis.tables import whole_file

from ....storage import Store
from ...side_process import IDLE_S, SideProcess

VEGA_VERSION = version("vl-convert-python")
EXPORTS_IDLE_S = 30


@dataclass(frozen=True)
class Body:
    """An answer, compressed once for everybody who asks for it."""

    etag: str
    gzipped: bytes

    @classmethod
    def of(cls, text: str) -> Self:
        content = text.encode()
        return cls(f'W/"{hashlib.sha256(content).hexdigest()[:32]}"', gzip.compress(content, 1))

    def unless_held(self, etag: str | None) -> "Body | None":
        return None if etag == self.etag else self


async def vega_bundle(store: Store, exporting: SideProcess) -> Body:
    """The browser's half of the charts, built once from vl-convert so that no CDN is needed."""
    path = store.settings.cache_folder / f"vega-{VEGA_VERSION}.js.gz"
    if not await run_in_threadpool(_is_sound_gzip, path):
        await exporting.run(_build_vega_bundle, path)
        exporting.close(wait=False)
    return Body(f'W/"{VEGA_VERSION}"', await run_in_threadpool(path.read_bytes))


def _is_sound_gzip(path: Path) -> bool:
    """Browsers keep the bundle for good, so a damaged one must never be sent."""
    try:
        return bool(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, zlib.error):
        return False


def _build_vega_bundle(_store: Store, path: Path) -> None:
    import vl_convert

    with whole_file(path) as scratch:
        script = vl_convert.javascript_bundle()  # type: ignore[call-arg]  # wrong in its stubs
        scratch.write_bytes(gzip.compress(script.encode()))


def respond(request: Request, body: Body | None, media_type: str, **headers: str) -> Response:
    """None stands for the body that the request's If-None-Match names."""
    headers |= {"ETag": body.etag if body else held_etag(request), "Vary": "Accept-Encoding"}
    if body is None:
        return Response(status_code=304, headers=headers)
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(gzip.decompress(body.gzipped), 200, headers, media_type)
    return Response(body.gzipped, 200, headers | {"Content-Encoding": "gzip"}, media_type)


def held_etag(request: Request) -> str:
    return request.headers.get("if-none-match", "")


@asynccontextmanager
async def side_processes(app: FastAPI) -> AsyncIterator[None]:
    yield
    for process in getattr(app.state, "side_processes", {}).values():
        process.close()


def _side_process(request: Request, purpose: str, idle_s: float) -> SideProcess:
    state = request.app.state
    processes: dict[str, SideProcess] = getattr(state, "side_processes", {})
    state.side_processes = processes
    return processes.setdefault(purpose, SideProcess(state.store.settings, idle_s))


async def _live(request: Request) -> SideProcess:
    return _side_process(request, "live", IDLE_S)


async def _exporting(request: Request) -> SideProcess:
    return _side_process(request, "exports", EXPORTS_IDLE_S)


LiveDep = Annotated[SideProcess, Depends(_live)]
ExportingDep = Annotated[SideProcess, Depends(_exporting)]
"""A process of its own, so that a long export never holds up the live pages."""
