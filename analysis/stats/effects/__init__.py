"""Does a response depend on these columns? One mixed model, for listeners and machines alike."""

from typing import TYPE_CHECKING

from ...lazy import on_first_use

if TYPE_CHECKING:
    from .fitting import estimate_effects
    from .results import RESPONSES, Effects, Response, shifts
else:  # so that a form can tell factors from covariates without SciPy
    __getattr__, __dir__ = on_first_use(__name__, "results", "fitting")

__all__ = ["RESPONSES", "Effects", "Response", "estimate_effects", "shifts"]
