"""A form's fields, made from the protocol's own titles, descriptions and bounds.

Lists, such as further questions and quotas, have no field: they are written in the TOML.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ....protocol import Protocol

Values = dict[str, Any]
"""A protocol as nested dictionaries. Unlike a `Protocol`, it may hold what was mistyped."""

_PROSE_LENGTH = 1_000
_GENERAL = {"title": "Random draws", "description": "The same seed draws the same test set."}


@dataclass(frozen=True)
class FormField:
    name: str
    """Its place in the protocol, such as "trial.min_age"."""
    schema: Mapping[str, Any]
    value: Any = None

    @property
    def control(self) -> str:
        if "enum" in self.schema:
            return "select"
        if self.schema.get("maxLength", 0) > _PROSE_LENGTH:
            return "textarea"
        return {"boolean": "checkbox", "string": "text"}.get(self.schema["type"], "number")

    def get(self, values: Values) -> Any:
        section, _, key = self.name.rpartition(".")
        return values.get(section, values)[key]

    def put(self, values: Values, value: Any) -> None:
        section, _, key = self.name.rpartition(".")
        values.get(section, values)[key] = value

    def read(self, posted: Mapping[str, str]) -> Any:
        """What was typed, as a number where it is one. A browser omits an unticked box."""
        if self.control == "checkbox":
            return self.name in posted
        text = posted[self.name]
        for number in (int, float) if self.control == "number" else ():
            with suppress(ValueError):
                return number(text)
        return text


@dataclass(frozen=True)
class FormSection:
    key: str
    title: str
    description: str
    fields: tuple[FormField, ...]


def form_sections(values: Values) -> list[FormSection]:
    return [
        replace(section, fields=tuple(replace(f, value=f.get(values)) for f in section.fields))
        for section in _empty_sections()
    ]


def with_posted(values: Values, posted: Mapping[str, str]) -> Values:
    for field in _fields():
        if field.control == "checkbox" or field.name in posted:
            field.put(values, field.read(posted))
    return values


def with_other_preset(values: Values, old: Protocol, new: Protocol) -> Values:
    """Move to another preset, keeping whatever the researcher had changed from the old one."""
    old_values, new_values = old.model_dump(), new.model_dump()
    for field in _fields():
        if field.get(values) == field.get(old_values):
            field.put(values, field.get(new_values))
    return values | {"preset": new.preset}


def _fields() -> list[FormField]:
    return [field for section in _empty_sections() for field in section.fields]


@cache
def _empty_sections() -> list[FormSection]:
    schema = Protocol.model_json_schema()
    sections = [
        _section(key, about, schema["$defs"][about["$ref"].rpartition("/")[2]]["properties"])
        for key, about in schema["properties"].items()
        if "$ref" in about
    ]
    return [*sections, _section("", _GENERAL, {"seed": schema["properties"]["seed"]})]


def _section(key: str, about: Mapping[str, Any], settings: Mapping[str, Any]) -> FormSection:
    fields = tuple(
        FormField(f"{key}.{name}".lstrip("."), schema)
        for name, schema in settings.items()
        if schema["type"] != "array"
    )
    return FormSection(key, about.get("title", key.capitalize()), about["description"], fields)
