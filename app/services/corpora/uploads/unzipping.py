"""Unpack a zip that may be hostile: only plain files, only below its folder, within the limits."""

import shutil
import stat
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from voxage.analysis.errors import InputError
from voxage.analysis.progress import Progress
from voxage.analysis.words import shown

from ....errors import TooLargeError
from ....storage import Store
from .limits import MB, check_room, check_size, confined_path, make_way, move
from .receiving import Upload, count_in, files_below, get_upload

# Speech shrinks by about half, and a table by nine tenths.
_LARGEST_RATIO = 100
_ALWAYS_ALLOWED_BYTES = 20 * MB
_ENCRYPTED = 0x1
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)


def unzip(store: Store, upload: Upload, archive: Path, progress: Progress) -> None:
    """Replace the zip with what it holds or, if it is refused, with nothing.

    It is unpacked apart, and goes only when that is done. So after a kill there is the zip, to be
    unpacked again, or all of its files, for `finish_unzipping`.
    """
    zip_bytes = archive.stat().st_size
    shutil.rmtree(upload.unzipped, ignore_errors=True)
    try:
        with _open(archive) as zipped:
            entries = [entry for entry in zipped.infolist() if _is_wanted(entry)]
            targets = [_target(upload, archive, entry) for entry in entries]
            _admit(store, upload, archive.name, zip_bytes, entries)
            for done, (entry, target) in enumerate(zip(entries, targets, strict=True), 1):
                for place in (target, upload.incoming / target.relative_to(upload.unzipped)):
                    _refuse_second(entry, place, archive)
                _extract(store, zipped, entry, target)
                progress(f"Unzipping {archive.name}", done, len(entries))
    except Exception as error:
        shutil.rmtree(upload.unzipped, ignore_errors=True)
        archive.unlink()
        count_in(store, upload, -zip_bytes, -1)
        if isinstance(error, _DAMAGE):
            cause = f"{archive.name} is damaged, or is not a zip ({error}). Make it again."
            raise InputError(cause) from error
        raise
    archive.replace(upload.spent_zip)
    count_in(store, upload, sum(each.file_size for each in entries) - zip_bytes, len(entries) - 1)
    finish_unzipping(upload)


def finish_unzipping(upload: Upload) -> None:
    """Move in the files of a zip that was unpacked to its end."""
    if upload.spent_zip.exists():
        for path in files_below(upload.unzipped):
            move(path, upload.incoming / path.relative_to(upload.unzipped))
        upload.spent_zip.unlink()


def _open(archive: Path) -> ZipFile:
    """macOS and Linux write UTF-8 names without saying so. Other unmarked names are in CP437."""
    try:
        return ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return ZipFile(archive)


def _is_wanted(entry: ZipInfo) -> bool:
    name = entry.filename
    return not name.endswith(("/", "\\", ".DS_Store")) and not name.startswith("__MACOSX")


def _target(upload: Upload, archive: Path, entry: ZipInfo) -> Path:
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise InputError(
            f"{shown(entry.filename)} in {archive.name} is a symbolic link, which could lead "
            "outside the upload. Zip the file itself instead."
        )
    if entry.flag_bits & _ENCRYPTED:
        raise InputError(f"{archive.name} has a password. Zip the files again without one.")
    # The other methods cannot be made to stop at the size that an entry declares.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(
            f"{archive.name} is compressed in an unusual way. Upload the folder itself, or zip it "
            "again with the ordinary method (Deflate)."
        )
    if entry.header_offset < 0:
        raise BadZipFile("its start is missing")
    return confined_path(upload.unzipped, entry.filename)


def _admit(store: Store, upload: Upload, name: str, zip_bytes: int, entries: list[ZipInfo]) -> None:
    """Declared sizes can be trusted, since `zipfile` reads no further than they say."""
    size_bytes = sum(entry.file_size for entry in entries)
    if size_bytes > max(_LARGEST_RATIO * zip_bytes, _ALWAYS_ALLOWED_BYTES):
        raise TooLargeError(
            f"{name} would unzip to {size_bytes // zip_bytes:,} times its size, which recordings "
            f"never do. The limit is {_LARGEST_RATIO} times."
        )
    so_far = get_upload(store, upload.id)
    total_bytes, files = so_far.size_bytes - zip_bytes + size_bytes, so_far.files - 1 + len(entries)
    check_size(store, total_bytes, files, f"Unzipped, {name}")
    check_room(store, size_bytes)


def _refuse_second(entry: ZipInfo, place: Path, archive: Path) -> None:
    make_way(place)
    if place.exists() and place != archive:  # A zip may hold a file of its own name.
        raise InputError(f"The upload holds {shown(entry.filename)} twice. Send only one of them.")


def _extract(store: Store, zipped: ZipFile, entry: ZipInfo, target: Path) -> None:
    check_room(store, entry.file_size)  # folders, and other uploads, take space too
    with zipped.open(entry) as source, target.open("wb") as file:
        shutil.copyfileobj(source, file)
