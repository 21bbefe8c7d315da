"""The data folder: where each kind of file lives, and the locks that its processes share."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from voxage.analysis.tables.files import UNFINISHED

from ..errors import ConflictError

KEPT_FOLDERS = ("audio", "stimuli", "models")
"""What a backup holds, besides the database."""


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

    @property
    def unplayable(self) -> Path:
        """An empty namesake of each stimulus that was wanted, and could not be made again."""
        return self.root / "unplayable"

    @property
    def recordings(self) -> Path:
        return self.root / "audio"

    def audio(self, audio_hash: str) -> Path:
        """An imported recording, byte for byte, so a study outlives the folder it came from."""
        return self.recordings / audio_hash

    def holds_recording(self, audio_hash: str) -> bool:
        """Whether it can be read, and is still the bytes that were imported."""
        try:
            with self.audio(audio_hash).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == audio_hash
        except OSError:
            return False

    def stimulus(self, audio_id: str, format: str) -> Path:
        """A clip as listeners are served it. It can be made again from its recording."""
        return self.root / "stimuli" / f"{audio_id}.{format}"

    def model(self, file_name: str) -> Path:
        return self.root / "models" / file_name

    @contextmanager
    def lock(self, what: str, busy: str | None = None, patience_s: float = 2) -> Iterator[None]:
        from filelock import FileLock, Timeout

        path = self.root / "locks" / hashlib.sha256(what.encode()).hexdigest()[:16]
        try:
            held = FileLock(path, is_singleton=True).acquire(timeout=patience_s if busy else -1)
        except Timeout:
            raise ConflictError(busy) from None
        with held:
            yield

    def copying(self) -> AbstractContextManager[None]:
        """Held to add, delete or back up recordings, together with the rows that name them."""
        return self.lock("copy")

    def adopt(self, copy: "DataFolder") -> None:
        """Move in the files that were gathered in a `folder_for_copy`, now that all are there."""
        for name in KEPT_FOLDERS:
            for path in list((copy.root / name).glob("*")):
                (self.root / name).mkdir(exist_ok=True)
                shutil.move(path, self.root / name / path.name)

    @contextmanager
    def folder_for_copy(self, beside: Path) -> Iterator[Path]:
        """Room for personal data on its way in or out, while `copying`.

        If we are killed, a note says where it is, and the next command removes it.
        """
        folder = beside.resolve().with_name(beside.name + UNFINISHED)
        with self.copying():
            self._remove_noted_copy()
            remove_hidden_copies(folder.parent)
            with suppress(OSError):  # A full disk is a good moment for a backup.
                self._note.write_bytes(os.fsencode(folder))
            try:
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(mode=0o700, parents=True)
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
                self._remove_noted_copy()

    def remove_abandoned_copy(self) -> None:
        if self._note.exists():
            with suppress(ConflictError), self.lock("copy", "It is still in use.", patience_s=0):
                self._remove_noted_copy()

    @property
    def _note(self) -> Path:
        return self.root / "unfinished-copy.txt"

    def _remove_noted_copy(self) -> None:
        with suppress(FileNotFoundError):
            folder = Path(os.fsdecode(self._note.read_bytes()))
            if folder.suffix == UNFINISHED:
                shutil.rmtree(folder, ignore_errors=True)
                if folder.exists():  # Another account's, perhaps: it is tried again next time.
                    return
            self._note.unlink()


def remove_hidden_copies(folder: Path) -> None:
    """What the interrupted backups and restores of voxage 0.1 left behind."""
    for database in folder.glob(".partial-*/voxage.sqlite"):
        shutil.rmtree(database.parent, ignore_errors=True)
