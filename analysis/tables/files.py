"""How is a file read within the limit on size, checked, and written whole or not at all?"""

import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError

LARGEST_FILE_MB = 500
SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl")
TEXT_SUFFIXES = (".txt", ".json")
"""These may hold a table, or something else."""
UNFINISHED = ".unfinished"
_IN_USE = "It may not be replaced. If a program such as Excel has it open, close it there"


def read_bytes(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > LARGEST_FILE_MB * 1_000_000
            # Only a pipe is read up to the limit, since Python sets that much memory aside first.
            most_bytes = -1 if path.is_file() else LARGEST_FILE_MB * 1_000_000
            content = b"" if too_large else file.read(most_bytes)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}): check the path.") from None
    if too_large:
        raise InputError(f"{name} is larger than the limit of {LARGEST_FILE_MB} MB: split it.")
    return content


def is_sound_zip(path: Path) -> bool:
    """Whether it is there, and each of its members has the checksum that it states."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError):
        return False


@contextmanager
def whole_file(path: Path | str, *, synced: bool = True) -> Iterator[Path]:
    """Give a scratch path to write, which becomes `path` only once it is safely on disk.

    Missing folders are made. A link is written through, and a file keeps its permissions.
    What can be made again need not wait for the disk: `synced=False`.
    """
    path = Path(path)
    if path.exists() and not path.is_file():  # A pipe or a terminal is not ours to replace.
        yield path
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # What a kill leaves behind may be personal data, so it is not hidden. No reader takes it up.
    scratch = target.with_name(f"{target.name[:64]}.{secrets.token_hex(4)}{UNFINISHED}")
    try:
        yield scratch
        if synced:
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
        with suppress(OSError):  # The file is new, or the disk knows no permissions.
            shutil.copymode(target, scratch)
        try:
            scratch.replace(target)
        except PermissionError as error:  # Windows replaces no file that is open.
            raise PermissionError(error.errno, _IN_USE, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)
