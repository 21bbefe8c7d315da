"""Refusals that the web server answers with a status of their own."""

from voxage.analysis.errors import InputError


class NotFoundError(InputError):
    """No such corpus, study, run or trial: 404."""


class ConflictError(InputError):
    """The request clashes with what is already stored: 409."""
