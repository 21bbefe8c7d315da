"""A study's protocol: one validated document, written as TOML, frozen once the study opens."""

import tomllib
from collections.abc import Mapping
from typing import Any, Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from voxage.analysis.ages import OLDEST_AGE, AgeRange
from voxage.analysis.errors import InputError


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Design(_Section):
    pool: Literal["uniform", "all"] = "uniform"
    speakers_per_cell: int = Field(2, ge=1)
    max_trials: int = Field(0, ge=0)
    max_audio_minutes: float = Field(0, ge=0)
    target_ratings: int = Field(0, ge=0)
    abandon_after_minutes: float = Field(60, gt=0)
    practice_trials: int = Field(0, ge=0)


class Trial(_Section):
    min_age: int = Field(15, ge=0, le=OLDEST_AGE)
    max_age: int = Field(80, ge=0, le=OLDEST_AGE)
    asks_noise: bool = False
    noisy_share: float = Field(0.5, ge=0, le=1)


class Audio(_Section):
    normalise: bool = True
    loudness_lufs: float = Field(-23, ge=-50, le=-10)


class Protocol(_Section):
    preset: str = "huckvale"
    seed: int = Field(0, ge=0, lt=2**31)
    design: Design = Design()
    trial: Trial = Trial()
    audio: Audio = Audio()

    @property
    def age_range(self) -> AgeRange:
        return AgeRange(self.trial.min_age, self.trial.max_age)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(), multiline_strings=True)


LABELLING_DESIGN = {"pool": "all", "max_trials": 100, "max_audio_minutes": 20, "target_ratings": 30}
PRESETS: dict[str, dict[str, Any]] = {
    "huckvale": {},
    "minematsu": {
        "design": LABELLING_DESIGN,
        "trial": {"min_age": 0, "max_age": 100, "asks_noise": True},
    },
    "online": {},
}


def build_protocol(
    preset: str | None = None, config: str | Mapping[str, Any] = "", *, has_ages: bool = True
) -> Protocol:
    """A preset, overlaid with a researcher's TOML (or the same as nested mappings)."""
    try:
        given = tomllib.loads(config) if isinstance(config, str) else dict(config)
        name = preset or given.get("preset", "huckvale")
        if name not in PRESETS:
            raise InputError(f"There is no preset {name!r}. Choose from: {', '.join(PRESETS)}.")
        base = PRESETS[name] if has_ages else _merge(PRESETS[name], {"design": LABELLING_DESIGN})
        return Protocol.model_validate(_merge(base, given) | {"preset": name})
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise InputError(f"The protocol cannot be used: {error}") from error


def stored_protocol(toml: str) -> Protocol:
    """Read a protocol exactly as `to_toml` wrote it, whatever the presets say today."""
    return Protocol.model_validate(tomllib.loads(toml))


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged
