"""The data folder: where each kind of file lives, and how one is written safely."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def sqlite_database(self) -> Path:
        return self.root / "voxage.sqlite"

    @property
    def uploads(self) -> Path:
        """Files on their way in from a browser. Nothing here is kept."""
        return self.root / "uploads"

    def audio(self, audio_hash: str) -> Path:
        """An imported recording, byte for byte, so a study outlives the folder it came from."""
        return self.root / "audio" / audio_hash

    def stimulus(self, audio_id: str) -> Path:
        """A clip as listeners are served it."""
        return self.root / "stimuli" / f"{audio_id}.flac"

    def model(self, file_name: str) -> Path:
        return self.root / "models" / file_name


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a scratch path to write, which becomes `path` only once it is safely on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
