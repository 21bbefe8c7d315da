"""What may an upload hold, and where may it put it?"""

import re
import shutil
import unicodedata
from pathlib import Path, PurePosixPath

from voxage.analysis.errors import InputError
from voxage.analysis.words import shown

from ....errors import TooLargeError
from ....storage import Store

MB = 1_000_000
MOST_FILES = 200_000
RESERVED_MB = 500
"""Uploads leave this much of the disk free, so that listeners' answers can still be stored."""

_DEEPEST_FOLDER = 16
_LONGEST_NAME_BYTES = 255
_LONGEST_PATH_BYTES = 700


def check_size(store: Store, size_bytes: int, files: int, what: str = "The upload") -> None:
    limit_mb = store.settings.max_upload_mb
    way_out = "or run `voxage corpus import` on the server"
    if size_bytes > limit_mb * MB:
        raise TooLargeError(
            f"{what} comes to {_mb(size_bytes):,} MB, and the limit is {limit_mb:,} MB. "
            f"Save the recordings as FLAC, raise VOXAGE_MAX_UPLOAD_MB, {way_out}."
        )
    if files > MOST_FILES:
        raise TooLargeError(
            f"{what} has {files:,} files, and the limit is {MOST_FILES:,}. Send fewer, {way_out}."
        )


def check_room(store: Store, size_bytes: int) -> None:
    spare_bytes = shutil.disk_usage(store.files.root).free - RESERVED_MB * MB
    if size_bytes > spare_bytes:
        raise TooLargeError(
            f"The server's disk is too full: this needs {_mb(size_bytes):,} MB more, and "
            f"{max(spare_bytes, 0) // MB:,} MB can be spared. Free some space, or send less."
        )


def confined_path(folder: Path, written: str) -> Path:
    """Where a file of this name goes, which is always below `folder`."""
    path = PurePosixPath(unicodedata.normalize("NFC", written).replace("\\", "/"))
    # A drive letter would start the path afresh on a Windows server.
    if path.is_absolute() or any(re.fullmatch(r"\.\.|[A-Za-z]:.*", part) for part in path.parts):
        raise InputError(f"The file name {shown(written)} leads outside the upload.")
    if not path.parts or any(unicodedata.category(char) in ("Cc", "Cs") for char in written):
        raise InputError(f"{shown(written)} cannot be a file's name. Rename the file.")
    sizes = [len(part.encode()) for part in path.parts]
    if (
        len(sizes) > _DEEPEST_FOLDER
        or max(sizes) > _LONGEST_NAME_BYTES
        or sum(sizes) > _LONGEST_PATH_BYTES
    ):
        raise InputError(f"The path {shown(written)} is too long or too deep. Shorten it.")
    return folder.joinpath(*path.parts)


def make_way(target: Path) -> None:
    """Make the folders that a new file needs."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        clashes = target.is_dir()
    except (FileExistsError, NotADirectoryError):
        clashes = True
    if clashes:
        raise InputError(f"The path to {shown(target.name)} is both a file and a folder.")


def move(source: Path, target: Path) -> None:
    make_way(target)
    source.replace(target)


def _mb(size_bytes: int) -> int:
    return -(-size_bytes // MB)
