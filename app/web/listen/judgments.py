"""The route that stores an answer. It is nearly all of a study's traffic, so it is kept lean."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError

from ...services import listening
from ...storage.engines import POOL_SIZE
from ..dependencies import StoreDep
from ..pages import root_of
from .parameters import Bearer, TrialId, read_bearer
from .replies import TrialReply, trial_body

_TRIAL_ID = TypeAdapter[int](TrialId)
# Threads of their own, so that answers never queue behind audio or an admin's pages.
_WRITERS = ThreadPoolExecutor(POOL_SIZE, thread_name_prefix="judgment")


class _ReadDirectly(APIRoute):
    """FastAPI's general way of reading a request costs as much CPU as storing the answer does.

    A valid request is therefore read here. Any other is left to FastAPI, which words the refusal.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general = super().get_route_handler()

        async def direct(request: Request) -> Response:
            bearer = await read_bearer(request)
            assert bearer  # or it would have raised
            try:
                trial_id = _TRIAL_ID.validate_python(request.path_params["id"])
                answer = listening.Answer.model_validate_json(await request.body())
            except ValidationError:
                return await general(request)
            reply = await submit_judgment(
                trial_id, answer, bearer, request.app.state.store, request
            )
            return Response(reply.model_dump_json(), media_type="application/json")

        return direct


router = APIRouter(prefix="/api", tags=["listeners"], route_class=_ReadDirectly)


@router.put("/trials/{id}/judgment")
async def submit_judgment(
    id: TrialId, answer: listening.Answer, bearer: Bearer, store: StoreDep, request: Request
) -> TrialReply:
    """Store an answer and, after the commit, give the next trial or null.

    The same answer again succeeds; another answer gets 409; one out of range gets 422.
    """
    sitting = await asyncio.get_running_loop().run_in_executor(
        _WRITERS, listening.submit_judgment, store, bearer.credentials, id, answer
    )
    return TrialReply(trial=trial_body(sitting, root_of(request)))
