"""The routers for signing in and for setting studies up."""

from fastapi import APIRouter

from . import account, sign_in

router = APIRouter()
router.include_router(sign_in.router)
router.include_router(account.router)
