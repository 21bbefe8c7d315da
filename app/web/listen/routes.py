"""The listener's routers, as one."""

from fastapi import APIRouter

from . import api, audio

router = APIRouter()
router.include_router(api.router)
router.include_router(audio.router)
