"""Take an upload's files in, piece by piece, within the limits."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from sqlalchemy import ColumnElement, delete, insert, select, update

from voxage.analysis.errors import InputError

from ....errors import ConflictError, NotFoundError, TooLargeError
from ....schema.base import now
from ....schema.jobs import upload
from ....storage import Store
from .limits import check_room, check_size, confined_path, make_way

KEPT_FOR = timedelta(hours=24)
"""How long an unfinished upload waits for its next piece, or for a corrected manifest."""


@dataclass(frozen=True)
class Upload:
    id: str
    size_bytes: int
    files: int
    folder: Path

    @property
    def incoming(self) -> Path:
        """Files as they were sent. Half a recording would play, so only whole ones come here."""
        return self.folder / "incoming"

    @property
    def arriving(self) -> Path:
        """Files that lack a piece."""
        return self.folder / "arriving"

    @property
    def unzipped(self) -> Path:
        return self.folder / "unzipped"

    @property
    def spent_zip(self) -> Path:
        """The zip that is wholly `unzipped`, until its files are moved in."""
        return self.folder / "spent"

    @property
    def arranged(self) -> Path:
        """Files unzipped and in their places. Messages call a folder by its name."""
        return self.folder / "The upload"

    @property
    def choice(self) -> Path:
        """Holds the path of the manifest that was chosen, or last sent as a correction."""
        return self.folder / "choice"

    @property
    def preview(self) -> Path:
        return self.folder / "preview.json"


def files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def begin_upload(store: Store, size_bytes: int = 0, files: int = 0) -> Upload:
    """What the sender expects to send is checked now, to save them the wait for a refusal."""
    _discard_abandoned(store)
    check_size(store, size_bytes, files)
    check_room(store, 2 * size_bytes)  # importing makes a copy
    upload_id = secrets.token_hex(16)
    with store.write() as connection:
        connection.execute(insert(upload).values(id=upload_id, touched_at=now()))
    return get_upload(store, upload_id)


def get_upload(store: Store, upload_id: str) -> Upload:
    if re.fullmatch("[0-9a-f]+", upload_id) and (
        found := _uploads(store, upload.c.id == upload_id)
    ):
        return found[0]
    raise NotFoundError("That upload is no longer on the server. Please send the files again.")


def open_uploads(store: Store) -> list[Upload]:
    _discard_abandoned(store)
    return _uploads(store)


def discard_upload(store: Store, unwanted: Upload) -> None:
    shutil.rmtree(unwanted.folder, ignore_errors=True)
    with store.write() as connection:
        connection.execute(delete(upload).where(upload.c.id == unwanted.id))


def discard_if_empty(store: Store, failed: Upload) -> None:
    if not (failed.arranged.exists() or files_below(failed.incoming)):
        discard_upload(store, failed)


@contextmanager
def single_file(store: Store, upload_id: str) -> Iterator[Path]:
    """An upload's only file, which is deleted afterwards whatever happens."""
    found = get_upload(store, upload_id)
    try:
        files = files_below(found.incoming)
        if len(files) != 1:
            raise InputError(f"Send one file, not {len(files)}.")
        yield files[0]
    finally:
        discard_upload(store, found)


class ArrivingFile:
    """One file of an upload, written from `offset` on. Sending a piece again is harmless.

    It joins the others once it has its `whole_bytes`.
    """

    def __init__(
        self, store: Store, into: Upload, name: str, offset: int = 0, whole_bytes: int = 0
    ) -> None:
        self._store, self._upload, self._whole_bytes = store, into, whole_bytes
        self._place, target = (confined_path(f, name) for f in (into.incoming, into.arriving))
        check_size(store, into.size_bytes, into.files + 1)
        check_room(store, 0)
        make_way(self._place)
        make_way(target)
        earlier = next(filter(Path.exists, (self._place, target)), None)
        self._is_new, self._size_before = not earlier, earlier.stat().st_size if earlier else 0
        if offset > self._size_before:
            raise ConflictError(f"Only {self._size_before:,} bytes of that file have arrived.")
        if earlier:
            earlier.replace(target)
        self._file = target.open("ab")
        self._size = self._file.truncate(offset)

    def write(self, piece: bytes) -> None:
        more_bytes = self._size + len(piece) - self._size_before
        try:
            check_size(self._store, self._upload.size_bytes + more_bytes, 0)
            check_room(self._store, len(piece))
        except TooLargeError:
            self._file.close()
            if self._upload.arranged.exists():  # A correction that is too large costs only itself.
                Path(self._file.name).unlink()
                self._size = 0
            else:
                discard_upload(self._store, self._upload)
            raise
        self._size += self._file.write(piece)

    def close(self) -> None:
        self._file.close()
        if self._size >= self._whole_bytes:
            with suppress(FileNotFoundError):  # It was too large, and is gone.
                Path(self._file.name).replace(self._place)
        count_in(self._store, self._upload, self._size - self._size_before, int(self._is_new))


def count_in(store: Store, into: Upload, more_bytes: int, more_files: int) -> None:
    change = update(upload).values(
        size_bytes=upload.c.size_bytes + more_bytes,
        files=upload.c.files + more_files,
        touched_at=now(),
    )
    with store.write() as connection:
        connection.execute(change.where(upload.c.id == into.id))


def _discard_abandoned(store: Store) -> None:
    for abandoned in _uploads(store, upload.c.touched_at < now() - KEPT_FOR):
        discard_upload(store, abandoned)
    # Listed before the table is read, since a new upload's row comes before its folder.
    folders = set(store.files.uploads.glob("*"))
    for stray in folders - {each.folder for each in _uploads(store)}:
        shutil.rmtree(stray, ignore_errors=True)


def _uploads(store: Store, *conditions: ColumnElement[bool]) -> list[Upload]:
    query = select(*upload.c["id", "size_bytes", "files"]).where(*conditions)
    with store.connect() as connection:
        rows = connection.execute(query).all()
    return [Upload(row.id, row.size_bytes, row.files, store.files.uploads / row.id) for row in rows]
