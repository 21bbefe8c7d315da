"""Every router of the researcher's side."""

from fastapi import APIRouter

from . import account, api_reference, people, results, setup, sign_in

router = APIRouter()
router.include_router(sign_in.pages)
router.include_router(account.pages)
router.include_router(people.pages)
router.include_router(api_reference.pages)
router.include_router(setup.router)
router.include_router(results.router)
