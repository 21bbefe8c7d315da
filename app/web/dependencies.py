"""What routes ask for by annotation."""

from typing import Annotated

from fastapi import Depends, Request

from ..services.studies import Study, get_study
from ..storage import Store


async def _store(request: Request) -> Store:
    # Async only so that FastAPI does not spend a thread on it.
    store: Store = request.app.state.store
    return store


StoreDep = Annotated[Store, Depends(_store)]


def _study(study: str, store: StoreDep) -> Study:
    return get_study(store, study)


StudyDep = Annotated[Study, Depends(_study)]
"""The study that the path's `{study}` names."""
