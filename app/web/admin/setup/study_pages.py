"""The list of studies, and a study's Set-up tab."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from ....jobs import queue
from ....languages import wording
from ....services import corpora
from ....services.listening import admission_to, expected_minutes, prolific_url
from ....services.studies import Study, find_study, get_study, stop_enrolment
from ....services.studies.stimuli import download_bytes
from ...dependencies import StoreDep, StudyDep
from ...listen.pages import markdown
from ...pages import page
from ..sign_in import go_to
from . import experiment
from . import studies as api
from .corpora import ClipQueryDep, clip_views
from .model_fields import models_in_words
from .protocol_fields import values_of, whole
from .study_form import PostedDep
from .uploads import ShownTaskDep

pages = APIRouter(prefix="/admin", include_in_schema=False)
_THIS_COMPUTER = ("localhost", "127.0.0.1", "::1")
Seen = Annotated[str, Form()]
"""The `_fingerprint` of the study as the button's page showed it."""


@pages.get("")
@pages.get("/studies")
def studies_page(request: Request, store: StoreDep) -> Response:
    studies, has_corpora = api.list_studies(request, store), bool(corpora.list_corpora(store))
    return page(request, "admin/setup/studies.html", studies=studies, has_corpora=has_corpora)


@pages.get("/studies/{study}/setup")
def setup_page(
    request: Request,
    store: StoreDep,
    study: StudyDep,
    query: ClipQueryDep,
    task: ShownTaskDep,
    stale: bool = False,
) -> Response:
    admission = admission_to(store, study)
    study = get_study(store, study.name)  # That may have closed or opened it.
    link, text = api.listener_link(request, study), study.protocol.text
    return page(
        request,
        "admin/setup/study.html",
        study=study,
        task=queue.running_job(store, study.subject, "open", "simulate") or task,
        link=link,
        link_is_local=urlsplit(link).hostname in _THIS_COMPUTER,
        prolific_url=prolific_url(link),
        expected_minutes=expected_minutes(store, study),
        download_bytes=download_bytes(store, study),
        admission=admission,
        models=models_in_words(store, study),
        settings=whole(values_of(study.protocol)).parts,
        seen={"seen": _fingerprint(study)},
        stale=stale,
        markdown=markdown,
        cells=experiment.cells_of(store, study),
        effect_fields=experiment.effect_fields(store, study) if study.rehearsal else {},
        has_standard_consent=text.consent == wording(text.language)["standard"]["consent"],
        most_simulated=api.MOST_SIMULATED,
        views=clip_views(store, study, query),
    )


@pages.post("/studies/{study}/open")
def open_study(request: Request, store: StoreDep, study: StudyDep, seen: Seen = "") -> Response:
    if study.state == "open":
        return _back(request, study)
    if _has_changed(study, seen):
        return _back(request, study, "?stale=true")
    return _back(request, study, f"?task={api.open_study(store, study).id}")


@pages.post("/studies/{study}/stop/{state}")
def stop(
    request: Request,
    store: StoreDep,
    study: StudyDep,
    state: Literal["paused", "closed"],
    seen: Seen = "",
) -> Response:
    if study.state != state and _has_changed(study, seen):
        return _back(request, study, "?stale=true")
    return _back(request, stop_enrolment(store, study.name, state))


@pages.post("/studies/{study}/simulate")
def simulate(
    request: Request,
    store: StoreDep,
    study: StudyDep,
    simulation: Annotated[api.Simulation, Form()],
    posted: PostedDep,
) -> Response:
    if study.state == "draft" and _has_changed(study, posted.get("seen", "")):
        return _back(request, study, "?stale=true")
    asked = simulation.model_copy(update={"effect": experiment.posted_effect(posted)})
    return _back(request, study, f"?task={api.simulate(store, study, asked).id}")


@pages.post("/studies/{study}/delete")
def delete_draft(request: Request, store: StoreDep, study: str, seen: Seen = "") -> Response:
    if draft := find_study(store, study):
        if _has_changed(draft, seen):
            return _back(request, draft, "?stale=true")
        api.delete_draft(store, draft)
    return go_to(request, "/admin")


def _fingerprint(study: Study) -> str:
    return f"{study.state} {study.edition}"


def _has_changed(study: Study, seen: str) -> bool:
    """A page left open must not reopen a closed study, or freeze a protocol it never showed."""
    return seen not in ("", _fingerprint(study))


def _back(request: Request, study: Study, query: str = "") -> Response:
    return go_to(request, f"/admin/studies/{study.name}/setup{query}")
