"""For load balancers and container health checks."""

from fastapi import APIRouter

from .dependencies import StoreDep

router = APIRouter(tags=["health"])


@router.get("/healthz")
def health(store: StoreDep) -> dict[str, str]:
    """200 once the database answers, and 503 while it does not."""
    store.ping()
    return {"status": "ok"}
