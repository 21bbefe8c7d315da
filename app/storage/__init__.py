"""The database and the data folder, opened together as one `Store`."""

from .store import Store, open_store

__all__ = ["Store", "open_store"]
