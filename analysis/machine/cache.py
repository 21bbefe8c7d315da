"""Has this been computed before?

One small file for each result, written whole or not at all. That is all that resuming takes, and
any number of processes can share a folder.
"""

import functools
import hashlib
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..tables.files import is_sound_zip, whole_file
from .workspace import Workspace

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Cache:
    """The results of one computation with one set of settings, by the hash of their input."""

    folder: Path

    @classmethod
    def open(cls, workspace: Workspace, name: str, *settings: object) -> Self:
        root = workspace.cache_folder or _temporary_folder().name
        folder = Path(root) / f"{name}-{fingerprint(*settings)[:16]}"
        folder.mkdir(parents=True, exist_ok=True)
        return cls(folder)

    def has(self, key: str) -> bool:
        """A file that is unfinished or damaged does not count, and so is computed again."""
        return is_sound_zip(self._path(key))

    def read(self, key: str, name: str) -> NDArray[Any]:
        with np.load(self._path(key)) as arrays:
            return np.asarray(arrays[name])

    def write(self, key: str, arrays: Arrays) -> None:
        with whole_file(self._path(key)) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"


def versions(libraries: Iterable[str]) -> list[str]:
    """For a cache's settings: another release of a library may give other numbers."""
    return [f"{library} {version(library)}" for library in libraries]


def fingerprint(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="voxage-features-")
