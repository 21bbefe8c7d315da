"""Which file does this path mean, and which files in a folder are recordings?

A manifest written on Windows or macOS may differ from the disk in its slashes, in letter case and
in how accents are composed. Those systems would find the file, so we do too.
"""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath

from ..errors import InputError

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".flac", ".aif", ".aiff", ".au", ".caf", ".sph", ".nist"),
    *(".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac", ".webm", ".weba", ".mka"),
    *(".aifc", ".3gp", ".3gpp", ".3ga", ".3g2", ".mov", ".m4b", ".amr", ".awb", ".wma"),
)
UNREAD_SUFFIXES = (
    *(".ac3", ".ape", ".aup", ".aup3", ".avi", ".ds2", ".dss", ".flv", ".gsm", ".m4v", ".mp2"),
    *(".mpeg", ".mpg", ".nsp", ".pcm", ".ra", ".raw", ".rm", ".shn", ".voc", ".vox", ".wmv"),
    *(".wv", ".zip", ".7z", ".rar", ".tar", ".gz"),
)
"""Sound in other formats, and archives that may hold some."""
_AUDIO_SIGNATURES = (
    *(b"fLaC", b"OggS", b"ID3", b"NIST_1A", b"\x1aE\xdf\xa3", b"\xff\xfb", b"#!AMR", b"caff"),
    b".snd",
)
_LITTER = (".", "__MACOSX", "~$", "voxage-data")


def entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files or what macOS, Office and voxage put there."""
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} cannot be listed ({error.strerror}).") from None
    return [folder / name for name in names if not name.startswith(_LITTER)]


def files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file in and below a folder, in order."""
    if (real := folder.resolve()) in above:  # A link back to a parent.
        return
    for path in entries(folder):
        if path.is_dir():
            yield from files_under(path, above | {real})
        else:
            yield path


def recordings(folder: Path) -> Iterator[Path]:
    return filter(is_recording, files_under(folder))


def is_recording(path: Path) -> bool:
    """Is it named like audio, so that damage gets reported, or does it start like audio?"""
    if path.suffix.lower() in AUDIO_SUFFIXES:
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        start = file.read(12)
    if start.startswith((b"RIFF", b"RF64", b"FORM")):
        return start.endswith((b"WAVE", b"AIFF", b"AIFC"))
    return start.startswith(_AUDIO_SIGNATURES) or start[4:11] in (b"ftypM4A", b"ftyp3gp")


def composed(text: str) -> str:
    """A file's name as text that can be stored, with accents as a keyboard types them."""
    raw = text.encode(errors="surrogateescape")
    return unicodedata.normalize("NFC", raw.decode(errors="backslashreplace"))


def is_absolute(written: str) -> bool:
    return bool(PureWindowsPath(written).root)


class FileFinder:
    """Finds files below some folders, listing each folder at most once."""

    def __init__(self, *folders: Path) -> None:
        self._folders = folders
        self._listing = cache(_listing)
        self._spellings: dict[str, Path] = {}

    def find(self, written: str) -> Path:
        """The file that is meant or, if there is none, where it should have been."""
        relative = written.replace("\\", "/")
        for folder in self._folders:
            for spelling in (written, relative):
                if os.path.isfile(folder / spelling):  # noqa: PTH113 (never raises)
                    return self._as_first_spelt(folder / spelling)
            if found := self._find_loosely(folder / relative):
                return found
        return self._folders[0] / relative

    def _as_first_spelt(self, path: Path) -> Path:
        """Windows and macOS open a.wav as A.WAV too, which must not pass for a second file."""
        first = self._spellings.setdefault(folded(str(path)), path)
        return first if first is path or first.samefile(path) else path

    def _find_loosely(self, path: Path) -> Path | None:
        found = Path(path.anchor)
        for part in path.parts[1:]:
            names = [part] if part == ".." else self._listing(found).get(folded(part), [])
            if part not in names and len(names) != 1:
                return None
            found /= part if part in names else names[0]
        return found if found.is_file() else None


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _listing(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    with suppress(OSError):
        for path in folder.iterdir():
            names.setdefault(folded(path.name), []).append(path.name)
    return names
