"""Machines that estimate age: training, fair testing, saving, and predictions made elsewhere."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use

if TYPE_CHECKING:
    from .experiment import cross_validate, holdout, predict_perceived
    from .imported import match_predictions, read_predictions
    from .kinds import MODEL_KINDS
    from .labels import read_labels
    from .model import Model, Predictions
    from .ready import predict, ready_model
    from .saving import load_model, save_model
    from .training import train
    from .workspace import Workspace
else:  # so that one prediction does not wait for the statistics
    __getattr__, __dir__ = on_first_use(
        __name__,
        *("workspace", "kinds", "model", "saving", "ready", "training"),
        *("labels", "imported", "experiment"),
    )

__all__ = [
    "MODEL_KINDS",
    "Model",
    "Predictions",
    "Workspace",
    "cross_validate",
    "holdout",
    "load_model",
    "match_predictions",
    "predict",
    "predict_perceived",
    "read_labels",
    "read_predictions",
    "ready_model",
    "save_model",
    "train",
]
