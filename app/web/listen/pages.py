"""The listener's pages: the test, its preview, and the one that deletes their data."""

import gzip
import math
from functools import lru_cache
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Path, Request, Response
from markdown_it import MarkdownIt
from markupsafe import Markup

from ...languages import wording
from ...services import listening
from ...services.listening import Admission
from ...services.listening.headphones import draw_sounds
from ...services.listening.rehearsal import preview_trials
from ...services.listening.sounds import HUGGINS_SOUNDS, huggins_file, tone_interval
from ...services.studies import Study
from ...services.studies.stimuli import download_bytes, stimulus_file
from ...storage import Store
from ..dependencies import StoreDep, StudyDep
from ..pages import page, root_of
from .audio import AudioFormat, AudioId, Sound
from .replies import trial_body

router = APIRouter(include_in_schema=False)
preview_router = APIRouter(prefix="/admin/studies/{study}/preview", include_in_schema=False)

COMPLETION_URL = "https://app.prolific.com/submissions/complete?cc="
# No HTML, and no images, which would be a request to a third party.
_MARKDOWN = MarkdownIt("js-default").disable("image")


@router.get("/s/{study}")
def listening_test(study: StudyDep, store: StoreDep, request: Request) -> Response:
    return _listening_page(request, store, study)


@router.get("/s/{study}/withdraw")
def withdrawal(study: StudyDep, request: Request) -> Response:
    """The link's secret comes after the #, so it reaches no log."""
    return _page(request, "listen/withdraw.html", study, {})


@preview_router.get("")
def preview(study: StudyDep, store: StoreDep, request: Request) -> Response:
    """The real page with a whole sitting built in, for a researcher. It stores nothing."""
    here = f"{root_of(request)}/admin/studies/{quote(study.name)}/preview"
    assigned = preview_trials(store, study)
    bodies = (
        trial_body(listening.Sitting(assigned, done), here) for done in range(len(assigned.ids))
    )
    sounds = draw_sounds() if study.protocol.checks.headphones else []
    sitting = {
        "trials": [body.model_dump() for body in bodies if body],
        "sounds": [
            {"url": f"{here}/headphones/{each}.flac", "interval": tone_interval(each)}
            for each in sounds
        ],
    }
    return _listening_page(request, store, study, sitting)


@preview_router.get("/audio/{audio_id}.{format}")
def clip(audio_id: AudioId, format: AudioFormat, study: StudyDep, store: StoreDep) -> Sound:
    return Sound(*stimulus_file(store, audio_id))


@preview_router.get("/headphones/{sound}.flac")
def headphone_sound(
    sound: Annotated[int, Path(ge=0, lt=HUGGINS_SOUNDS)], study: StudyDep, store: StoreDep
) -> Sound:
    return Sound(huggins_file(store, sound, study.protocol.audio.loudness_lufs))


def _listening_page(
    request: Request, store: Store, study: Study, preview: dict[str, Any] | None = None
) -> Response:
    protocol = study.protocol
    admission = Admission.OPEN if preview else listening.admission_to(store, study)
    is_open = admission is Admission.OPEN
    settings = {
        "isOpen": is_open,
        "isPaused": admission.asks_to_come_back,
        "needsId": bool(protocol.prolific.completed_code) and preview is None,
        "preview": preview,
        "maxPlays": protocol.trial.max_plays,
        "autoplay": protocol.trial.autoplay,
        "breakEvery": protocol.design.break_every,
        "noConsentCode": protocol.prolific.no_consent_code,
        "completionUrl": COMPLETION_URL,
    }
    facts = {
        "minutes": listening.expected_minutes(store, study) if is_open else None,
        "megabytes": math.ceil(download_bytes(store, study) / 1e6) if is_open else None,
    }
    return _page(request, "listen/test.html", study, settings, markdown=markdown, **facts)


@lru_cache(maxsize=64)
def markdown(text: str) -> Markup:
    """Links open in a new tab, so the test stays open. The page keeps the only top heading."""
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        token.tag = "h2" if token.tag == "h1" else token.tag
        for link in (each for each in token.children or () if each.type == "link_open"):
            link.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _page(
    request: Request, template: str, study: Study, settings: dict[str, Any], **context: Any
) -> Response:
    words = wording(study.protocol.text.language)
    for_script = {
        name: words[name] for name in ("page", "headphones", "player", "trial", "withdraw")
    }
    settings = settings | {"root": root_of(request), "study": study.name, "words": for_script}
    response = page(request, template, study=study, words=words, settings=settings, **context)
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return response
    headers = {"Content-Encoding": "gzip", "Cache-Control": "no-store", "Vary": "Accept-Encoding"}
    return Response(gzip.compress(response.body, 6), headers=headers, media_type="text/html")
