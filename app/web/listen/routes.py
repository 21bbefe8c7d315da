"""The listener's routers, as one."""

from fastapi import APIRouter

from . import api, audio, pages, preview

router = APIRouter()
for module in (api, audio, pages, preview):
    router.include_router(module.router)
