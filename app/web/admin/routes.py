"""Every router of the researcher's side."""

from fastapi import APIRouter

from . import (
    account,
    api_reference,
    corpora,
    models,
    people,
    results,
    setup,
    sign_in,
    studies,
    study_form,
    uploads,
)

router = APIRouter()
router.include_router(sign_in.pages)
router.include_router(account.pages)
router.include_router(people.pages)
router.include_router(api_reference.pages)
router.include_router(setup.pages)
router.include_router(study_form.pages)
router.include_router(studies.api)
router.include_router(uploads.api)
router.include_router(corpora.pages)
router.include_router(corpora.api)
router.include_router(models.pages)
router.include_router(models.api)
router.include_router(results.router)
