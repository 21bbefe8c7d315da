"""Recordings of speakers: where they are listed, what they hold, and who is kept for testing."""

from ..tables import BadRow, BadRows
from .clips import CLIP_COLUMNS, read_corpus
from .manifest import read_manifest

__all__ = ["CLIP_COLUMNS", "BadRow", "BadRows", "read_corpus", "read_manifest"]
