"""The Dashboard, Speakers, Listeners and Export tabs, and the same as JSON."""

from fastapi import APIRouter

from . import api, downloads, pages
from .serving import side_processes

router = APIRouter(lifespan=side_processes)
router.include_router(pages.router)
router.include_router(api.router)
router.include_router(downloads.router)
