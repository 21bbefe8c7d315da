"""Recordings of speakers: where they are listed, what they hold, and who is kept for testing."""

from typing import TYPE_CHECKING

from ..errors import BadRow, BadRows
from ..lazy import on_first_use

if TYPE_CHECKING:
    from .clips import CLIP_COLUMNS, read_corpus
    from .index import ClipIndex
    from .manifest import read_manifest
else:  # so that audio does not wait for the readers of tables
    __getattr__, __dir__ = on_first_use(__name__, "index", "manifest", "clips")

__all__ = ["CLIP_COLUMNS", "BadRow", "BadRows", "ClipIndex", "read_corpus", "read_manifest"]
