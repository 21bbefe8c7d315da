"""Recordings with their speakers: uploaded, imported, read back and deleted."""

from .catalogue import (
    Corpus,
    corpus_clips,
    delete_corpus,
    find_corpus,
    fingerprint_of,
    get_corpus,
    import_corpus,
    list_corpora,
    require_recordings,
)

__all__ = [
    "Corpus",
    "corpus_clips",
    "delete_corpus",
    "find_corpus",
    "fingerprint_of",
    "get_corpus",
    "import_corpus",
    "list_corpora",
    "require_recordings",
]
