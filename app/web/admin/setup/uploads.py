"""The API for sending files, and for following the slow work that is done with them."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, BeforeValidator, Field
from starlette.concurrency import run_in_threadpool

from ....errors import ConflictError
from ....jobs import queue
from ....jobs.queue import Job
from ....services.corpora import uploads
from ...dependencies import StoreDep
from ..access import require_viewer

api = APIRouter(prefix="/api/admin", tags=["uploads"], dependencies=[Depends(require_viewer)])
_RAW_BODY = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


class ExpectedSize(BaseModel):
    size_bytes: int = Field(default=0, ge=0, lt=2**63)
    files: int = Field(default=0, ge=0, lt=2**63)


@dataclass(frozen=True)
class NewUpload:
    id: str


class TaskState(BaseModel):
    id: str
    kind: queue.Kind
    subject: str
    state: str = Field(description="running, done or failed")
    step: Annotated[str, BeforeValidator(lambda step: step or "")]  # an ended job has none
    step_done: int
    step_total: int
    error: str | None
    result: dict[str, Any]


def _upload(upload: str, store: StoreDep) -> uploads.Upload:
    return uploads.get_upload(store, upload)


UploadDep = Annotated[uploads.Upload, Depends(_upload)]


def _shown_task(store: StoreDep, task: str = "") -> Job | None:
    return queue.find_task(store, task)


ShownTaskDep = Annotated[Job | None, Depends(_shown_task)]
"""The task that a page's `?task=` asks it to show, unless that has been forgotten."""


@api.post("/uploads", status_code=201)
def begin_upload(store: StoreDep, expected: ExpectedSize | None = None) -> NewUpload:
    """Begin an upload. State its size to hear at once if it is too large."""
    expected = expected or ExpectedSize()
    return NewUpload(uploads.begin_upload(store, expected.size_bytes, expected.files).id)


@api.put("/uploads/{upload}/files", status_code=204, openapi_extra=_RAW_BODY)
async def send_file(
    request: Request,
    store: StoreDep,
    into: UploadDep,
    path: str,
    offset: Annotated[int, Query(ge=0, lt=2**63)] = 0,
    size: Annotated[int, Query(ge=0, lt=2**63)] = 0,
) -> None:
    """Send a file as the request's body: whole, or in pieces that each start at `offset`.

    With pieces, give the whole file's `size` in bytes, so that it is not used while it lacks one.
    """
    size = size or offset + int(request.headers.get("content-length", 0))
    file = await run_in_threadpool(uploads.ArrivingFile, store, into, path, offset, size)
    try:
        async for piece in request.stream():
            await run_in_threadpool(file.write, piece)
    finally:
        await run_in_threadpool(file.close)


@api.delete("/uploads/{upload}", status_code=204)
def discard_upload(store: StoreDep, unwanted: UploadDep) -> None:
    """Delete an upload that will not be used."""
    if queue.is_upload_in_use(store, unwanted.id):
        raise ConflictError("That upload is being read. Wait for that to finish.")
    uploads.discard_upload(store, unwanted)


@api.get("/tasks/{task}", response_model=TaskState)
def get_task(store: StoreDep, task: str) -> Job:
    """Follow slow work until its `state` is `done` or `failed`."""
    return queue.get_task(store, task)
