"""Render templates. Each gets `root`, the sub-path that all of its links must start with."""

from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..services.studies.stimuli import unplayable_clips
from .plain_words import for_page

APP_FOLDER = Path(__file__).parents[1]

templates = Environment(
    loader=FileSystemLoader(APP_FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["for_page"] = for_page
templates.globals["unplayable_clips"] = unplayable_clips  # for every tab of a study


def root_of(request: Request) -> str:
    """The sub-path behind a reverse proxy, such as "/age", or "" at the top of a host."""
    return str(request.scope.get("root_path", ""))


def page(request: Request, template: str, *, status: int = 200, **context: Any) -> HTMLResponse:
    html = templates.get_template(template).render(
        request=request, root=root_of(request), **context
    )
    return HTMLResponse(html, status, headers={"Cache-Control": "no-store"})
