"""Which settings does a kind of model take, and are these valid?"""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from ..errors import InputError
from .kinds import model_kind

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def read_options(kind: str, given: Mapping[str, object] | None) -> Any:
    """Fill in the kind's defaults. Values may be text, as typed on a command line.

    >>> read_options("svr", {"by_sex": "no"}).by_sex
    False
    """
    options_type = model_kind(kind).estimator.options_type
    values = {name.replace("-", "_"): value for name, value in (given or {}).items()}
    known = [field.name for field in dataclasses.fields(options_type)]
    if unknown := sorted(values.keys() - known):
        accepted = f"Choose from: {', '.join(known)}." if known else "It takes none."
        raise InputError(f"The model {kind} has no option {unknown[0]!r}. {accepted}")
    try:
        return TypeAdapter(options_type).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        option = f"{problem['loc'][0]}={problem['input']}" if problem["loc"] else values
        raise InputError(f"The model {kind} cannot take {option}: {problem['msg']}.") from None
