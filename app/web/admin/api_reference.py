"""The API page: how to begin, and every route as the OpenAPI document describes it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from ..pages import page
from .cookies import site_url

pages = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    description: str
    query: list[str]
    body: list[str]


@pages.get("/admin/api")
def api_page(request: Request) -> Response:
    groups = _operations_by_tag(request.app.openapi())
    return page(request, "admin/api.html", groups=groups, site=site_url(request))


def _operations_by_tag(document: Mapping[str, Any]) -> dict[str, list[Operation]]:
    groups = defaultdict(list)
    for path, methods in sorted(document["paths"].items(), key=lambda item: "admin" not in item[0]):
        for method, about in methods.items():
            query = [each["name"] for each in about.get("parameters", []) if each["in"] == "query"]
            body = _body_fields(document, about)
            operation = Operation(method.upper(), path, about.get("description", ""), query, body)
            groups[about.get("tags", ["other"])[0]].append(operation)
    return groups


def _body_fields(document: Mapping[str, Any], about: Mapping[str, Any]) -> list[str]:
    content = about.get("requestBody", {}).get("content", {})
    schema = content.get("application/json", {}).get("schema", {})
    name = schema.get("anyOf", [schema])[0].get("$ref", "").rpartition("/")[2]
    return list(document["components"]["schemas"].get(name, schema).get("properties", ()))
