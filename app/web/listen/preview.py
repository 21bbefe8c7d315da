"""The real page with a whole sitting built in, for a signed-in researcher. It stores nothing."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path, Request, Response

from ...services.listening import Sitting
from ...services.listening.headphones import draw_sounds
from ...services.listening.preview import preview_clip, preview_hand
from ...services.listening.sounds import HUGGINS_SOUNDS, huggins_file, tone_interval
from ..dependencies import StoreDep, StudyDep
from ..pages import root_of
from .audio import AudioId, Flac
from .pages import listening_page
from .replies import trial_body

router = APIRouter(prefix="/admin/studies/{study}/preview", include_in_schema=False)


@router.get("")
def preview(study: StudyDep, store: StoreDep, request: Request) -> Response:
    here = f"{root_of(request)}/admin/studies/{quote(study.name)}/preview"
    hand = preview_hand(store, study)
    bodies = (trial_body(Sitting(hand, done), here) for done in range(len(hand.ids)))
    sounds = draw_sounds() if study.protocol.checks.headphones else []
    sitting = {
        "trials": [body.model_dump() for body in bodies if body],
        "sounds": [
            {"url": f"{here}/headphones/{each}.flac", "interval": tone_interval(each)}
            for each in sounds
        ],
    }
    return listening_page(request, store, study, sitting)


@router.get("/audio/{audio_id}.flac")
def clip(audio_id: AudioId, study: StudyDep, store: StoreDep) -> Flac:
    return Flac(preview_clip(store, study, audio_id))


@router.get("/headphones/{sound}.flac")
def headphone_sound(sound: Annotated[int, Path(ge=0, lt=HUGGINS_SOUNDS)], store: StoreDep) -> Flac:
    return Flac(huggins_file(store, sound))
