"""Corpora: their pages, and the same as JSON."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.responses import Response
from pydantic import BaseModel, Field

from voxage.analysis.corpus.stimulus import encode_stimulus, stimulus_sound
from voxage.analysis.figures.theme import SEX_COLOURS

from ....jobs import queue
from ....jobs.holding import start_job
from ....jobs.queue import Job, Subject
from ....names import check_name
from ....services import corpora, studies
from ....services.corpora import Corpus, uploads
from ....services.studies import Study, overviews
from ....storage import Store
from ...dependencies import StoreDep
from ...pages import page
from ..access import require_admin, require_viewer
from ..sign_in import go_to
from .uploads import ShownTaskDep, TaskState, UploadDep, discard_upload

pages = APIRouter(prefix="/admin", include_in_schema=False)
api = APIRouter(prefix="/api/admin", tags=["corpora"], dependencies=[Depends(require_viewer)])


@dataclass(frozen=True)
class CorpusSummary:
    name: str
    synthetic: bool
    created_at: datetime
    totals: overviews.Totals


class NewCorpus(BaseModel):
    name: str
    upload: str = Field(description="The id of an upload that holds the files.")
    manifest: str = Field("", description="Its path in the upload, if there are several.")
    preview: bool = Field(False, description="Only check, and say what would be read.")
    columns: dict[str, str] = Field({}, description='Such as {"age": "Years"}; "" for none.')
    where: dict[str, str | list[str]] = Field({}, description='Only rows like {"set": "test"}.')
    encoding: str = Field("", description="Of a table that is not Unicode, such as cp932.")


@dataclass(frozen=True)
class ClipQuery:
    """Which of a page's clips are listed."""

    number: Annotated[int, Query(alias="page")] = 1
    search: str = ""


ClipQueryDep = Annotated[ClipQuery, Depends()]


def _corpus(corpus: str, store: StoreDep) -> Corpus:
    return corpora.get_corpus(store, corpus)


CorpusDep = Annotated[Corpus, Depends(_corpus)]


def clip_views(store: Store, of: Corpus | Study, query: ClipQuery) -> dict[str, object]:
    """What the macros of clips.html draw."""
    return {
        "totals": overviews.totals(store, of),
        "bands": overviews.speakers_by_age(store, of),
        "listed": overviews.clip_page(store, of, query.number, query.search),
        "search": query.search,
        "sex_colours": SEX_COLOURS,
    }


@api.get("/corpora")
def list_corpora(store: StoreDep) -> list[CorpusSummary]:
    """Every corpus, with its size and ages."""
    return [
        CorpusSummary(each.name, each.synthetic, each.created_at, overviews.totals(store, each))
        for each in corpora.list_corpora(store)
    ]


@api.post("/corpora", status_code=202, response_model=TaskState)
def import_corpus(store: StoreDep, new: NewCorpus) -> Job:
    """Import an upload: a zip, or recordings with or without a manifest.

    If the task fails, its `result.bad_rows` gives each fix. Send corrected files to the same
    upload, and ask again. `result.preview` says what was read, with a few rows.
    """
    check_name(new.name, "corpus")
    upload = uploads.get_upload(store, new.upload)
    asked = new.model_dump(exclude={"name"}) | {"upload": upload.id}
    return start_job(store, "import", Subject("corpus", new.name), **asked)


@api.get("/corpora/{corpus}/clips")
def list_clips(store: StoreDep, corpus: CorpusDep, query: ClipQueryDep) -> overviews.ClipPage:
    """One page of a corpus's clips."""
    return overviews.clip_page(store, corpus, query.number, query.search)


@api.get("/corpora/{corpus}/clips/{clip_id}/audio", response_class=Response)
def clip_audio(
    store: StoreDep, corpus: CorpusDep, clip_id: Annotated[int, Path(ge=0, lt=2**31)]
) -> Response:
    """A clip as FLAC, at its own level."""
    flac = encode_stimulus(stimulus_sound(overviews.clip_audio(store, corpus, clip_id), None))
    return Response(flac, media_type="audio/flac")


@api.delete("/corpora/{corpus}", status_code=204)
def delete_corpus(store: StoreDep, corpus: CorpusDep) -> None:
    """Delete a corpus that no study uses."""
    corpora.delete_corpus(store, corpus.name)


@pages.get("/corpora")
def corpora_page(request: Request, store: StoreDep) -> Response:
    waiting = {upload.id for upload in uploads.open_uploads(store)}
    latest = {each.arguments["upload"]: each for each in queue.list_jobs(store, "import")[::-1]}
    unfinished = [task for upload_id, task in latest.items() if upload_id in waiting]
    return page(
        request, "admin/setup/corpora.html", corpora=list_corpora(store), unfinished=unfinished
    )


@pages.get("/corpora/{corpus}")
def corpus_page(
    request: Request, store: StoreDep, corpus: CorpusDep, query: ClipQueryDep
) -> Response:
    used_by = [study for study in studies.list_studies(store) if study.corpus_id == corpus.id]
    views = clip_views(store, corpus, query)
    return page(request, "admin/setup/corpus.html", corpus=corpus, used_by=used_by, views=views)


@pages.post("/corpora/{corpus}/delete")
def delete_from_page(request: Request, store: StoreDep, corpus: CorpusDep) -> Response:
    delete_corpus(store, corpus)
    return go_to(request, "/admin/corpora")


@pages.get("/upload", dependencies=[Depends(require_admin)])
def upload_page(request: Request, store: StoreDep, task: ShownTaskDep) -> Response:
    if task and task.state == "done" and not task.arguments.get("preview"):
        return go_to(request, f"/admin/corpora/{task.subject}")
    upload_id = task.arguments.get("upload") if task else None
    upload = next((each for each in uploads.open_uploads(store) if each.id == upload_id), None)
    return page(
        request,
        "admin/setup/upload.html",
        task=task,
        upload=upload,
        preview=uploads.last_preview(upload) if upload else None,
        max_upload_mb=store.settings.max_upload_mb,
    )


@pages.post("/upload/{upload}/discard")
def discard_from_page(request: Request, store: StoreDep, unwanted: UploadDep) -> Response:
    discard_upload(store, unwanted)
    return go_to(request, "/admin/upload")
