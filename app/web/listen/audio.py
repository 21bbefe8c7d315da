"""Sounds, with Range requests answered, as Safari will play nothing without them."""

from pathlib import Path as FilePath
from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.responses import FileResponse

from ...services import listening
from ...services.errors import NotFoundError
from ...services.listening.headphones import ATTEMPTS, ROUNDS
from ...services.listening.sounds import volume_file
from ..dependencies import StoreDep, StudyDep

router = APIRouter(include_in_schema=False)
METHODS = ["GET", "HEAD"]

AudioId = Annotated[str, Path(pattern=r"^[0-9a-f]{32}$")]


class Flac(FileResponse):
    chunk_size = 1 << 20  # Each chunk costs a trip to a thread.

    def __init__(self, path: FilePath) -> None:
        if not path.exists():
            raise NotFoundError("There is no such clip.")
        # A file's own date would tell the order of encoding, and with it the speaker or the answer.
        headers = {
            "Cache-Control": "private, max-age=86400, no-transform",
            "ETag": '"flac"',
            "Last-Modified": "Sat, 01 Jan 2000 00:00:00 GMT",
        }
        super().__init__(path, headers=headers, media_type="audio/flac")


@router.api_route("/audio/{audio_id}.flac", methods=METHODS)
async def clip(audio_id: AudioId, store: StoreDep) -> Flac:
    return Flac(store.files.stimulus(audio_id))


@router.api_route("/audio/headphones/{token_hash}/{number}.flac", methods=METHODS)
def headphone_sound(
    token_hash: Annotated[str, Path(pattern=r"^[0-9a-f]{64}$")],
    number: Annotated[int, Path(ge=0, lt=ATTEMPTS * ROUNDS)],
    store: StoreDep,
) -> Flac:
    sound = Flac(listening.headphone_sound(store, token_hash, number))
    # Somebody who withdraws and enrols again gets other sounds at the same addresses.
    sound.headers["Cache-Control"] = "no-store"
    return sound


@router.api_route("/s/{study}/volume.flac", methods=METHODS)
def volume_sound(study: StudyDep, store: StoreDep) -> Flac:
    return Flac(volume_file(store, study.protocol.audio.loudness_lufs))
