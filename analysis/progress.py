"""How long work tells its caller where it is, without knowing of terminals or tables."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the step's name, the items done and the items in all."""


def no_progress(step: str, done: int, total: int) -> None:
    """The default: tell nobody."""
