"""Turn refusals and storage failures into answers."""

import logging

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from sqlalchemy import exc

from voxage.analysis.errors import InputError

from ..services.errors import ConflictError, NotFoundError

log = logging.getLogger("voxage")
_STATUS = {NotFoundError: 404, ConflictError: 409, InputError: 422}


def add_error_handlers(app: FastAPI) -> None:
    app.add_exception_handler(InputError, _refusal)
    for failure in (exc.OperationalError, exc.InterfaceError, exc.TimeoutError):
        app.add_exception_handler(failure, _storage_failure)


async def _refusal(_request: Request, error: Exception) -> Response:
    status = next(status for kind, status in _STATUS.items() if isinstance(error, kind))
    return JSONResponse({"detail": str(error)}, status)


async def _storage_failure(_request: Request, error: Exception) -> Response:
    """The database is down, busy or full. Nothing was acknowledged, so the sender tries again."""
    log.error("The database failed: %s", getattr(error, "orig", error))
    detail = "The server cannot store anything right now. Please try again."
    return JSONResponse({"detail": detail}, 503, headers={"Retry-After": "2"})
