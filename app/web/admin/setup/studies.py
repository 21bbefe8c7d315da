"""Studies as JSON: list, create, open, pause, close and rehearse."""

import asyncio
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response
from pydantic import BaseModel, Field

from voxage.analysis.simulation.listeners import SimulatedEffect

from ....errors import ConflictError
from ....jobs import queue
from ....jobs.holding import start_job
from ....jobs.queue import Job
from ....protocol import build_protocol
from ....services import corpora, studies
from ....services.studies import State, Study, overviews
from ....services.studies.lifecycle import being_opened
from ....storage import Store
from ...dependencies import StoreDep, StudyDep
from ...side_process import SideProcess
from ..access import require_viewer
from ..cookies import site_url
from .protocol_fields import Values
from .uploads import TaskState

api = APIRouter(prefix="/api/admin", tags=["studies"], dependencies=[Depends(require_viewer)])
MOST_SIMULATED = 10_000
FEW_CLIPS = 5_000


@dataclass(frozen=True)
class StudySummary:
    name: str
    corpus: str
    preset: str
    state: State
    rehearsal: bool
    link: str
    notes: list[str]
    created_at: datetime
    turnout: overviews.Turnout


class NewStudy(BaseModel):
    name: str
    corpus: str
    preset: str | None = Field(
        default=None, description="huckvale (the default), minematsu or online."
    )
    protocol: str = Field(default="", description="TOML, laid over the preset.")
    rehearsal: bool = False


class Simulation(BaseModel):
    listeners: int = Field(36, ge=1, le=MOST_SIMULATED)
    seed: int = Field(0, ge=0, lt=2**31)
    effect: list[str] = Field(
        default=[],
        max_length=200,
        description="Years that a clip sounds older, such as rate=slow:3.5, or f0:-0.05 a unit.",
    )


def listener_link(request: Request, study: Study) -> str:
    return f"{site_url(request)}/s/{quote(study.name)}"


def make_draft(
    store: Store, new: NewStudy, replacing: Study | None = None, config: Values | str = ""
) -> Study:
    """Choosing among very many clips takes seconds, which listeners must not be made to share."""
    config = config or new.protocol
    build_protocol(new.preset, config)  # an error's cause would not survive the other process
    create = partial(
        studies.create_study,
        preset=new.preset,
        config=config,
        rehearsal=new.rehearsal,
        replacing=replacing,
    )
    if overviews.totals(store, corpora.get_corpus(store, new.corpus)).clips <= FEW_CLIPS:
        return create(store, new.name, new.corpus)
    with closing(SideProcess(store.settings)) as side:
        return asyncio.run(side.run(create, new.name, new.corpus))


def refuse_while_opening(store: Store, study: Study) -> None:
    if queue.running_job(store, study.subject, "open", "simulate"):
        raise ConflictError(being_opened(study.name))


@api.get("/studies")
def list_studies(request: Request, store: StoreDep) -> list[StudySummary]:
    """Every study, newest first."""
    return [get_study(request, store, study) for study in studies.list_studies(store)]


@api.post("/studies", status_code=201)
def create_study(request: Request, store: StoreDep, new: NewStudy) -> StudySummary:
    """Make a draft, and draw its test set."""
    return get_study(request, store, make_draft(store, new))


@api.get("/studies/{study}")
def get_study(request: Request, store: StoreDep, study: StudyDep) -> StudySummary:
    """A study's state, its link for listeners, and how many have come."""
    return StudySummary(
        study.name,
        study.corpus,
        study.protocol.preset,
        study.state,
        study.rehearsal,
        listener_link(request, study),
        study.notes,
        study.created_at,
        overviews.turnout(store, study),
    )


@api.delete("/studies/{study}", status_code=204)
def delete_draft(store: StoreDep, study: StudyDep) -> None:
    """Delete a study that has never been opened."""
    refuse_while_opening(store, study)
    studies.delete_draft(store, study.name)


@api.get("/studies/{study}/protocol", response_class=Response)
def download_protocol(study: StudyDep) -> Response:
    """The whole protocol, as TOML."""
    attachment = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(study.name)}.toml"}
    return Response(study.protocol.to_toml(), headers=attachment, media_type="application/toml")


@api.post("/studies/{study}/open", status_code=202, response_model=TaskState)
def open_study(store: StoreDep, study: StudyDep) -> Job:
    """Prepare the clips and let listeners in. The first time, also queue the default models."""
    return start_job(store, "open", study.subject)


@api.post("/studies/{study}/pause", status_code=204)
def pause_study(store: StoreDep, study: StudyDep) -> None:
    """Ask new listeners to come back later. Those who have begun can finish."""
    studies.stop_enrolment(store, study.name, "paused")


@api.post("/studies/{study}/close", status_code=204)
def close_study(store: StoreDep, study: StudyDep) -> None:
    """Stop enrolment. Those who have begun can finish."""
    studies.stop_enrolment(store, study.name, "closed")


@api.post("/studies/{study}/simulate", status_code=202, response_model=TaskState)
def simulate(store: StoreDep, study: StudyDep, simulation: Simulation) -> Job:
    """Let simulated listeners take a rehearsal, which is opened first if it is a draft."""
    if not study.rehearsal:
        raise ConflictError(
            f"The study {study.name!r} is no rehearsal, so only people may take it."
        )
    SimulatedEffect.parse(simulation.effect)  # a slip is told before a draft is opened
    return start_job(store, "simulate", study.subject, **simulation.model_dump())
