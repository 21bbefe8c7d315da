"""Which file does each row of a listing mean, and which files does none of them use?"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from ..errors import BadRow, InputError, where
from ..tables.files import SHEET_SUFFIXES
from ..tables.options import Tell
from ..words import counted, name_some, shown
from .files import (
    AUDIO_SUFFIXES,
    UNREAD_SUFFIXES,
    FileFinder,
    composed,
    files_under,
    folded,
    is_absolute,
    recordings,
)
from .index import ClipIndex, path_parts
from .layouts import Listing

_TABLE_NAME_WORDS = ("spk", "speaker", "info", "meta", "demo", "age", "participant", "manifest")


def locate(
    listing: Listing, boundary: Path | None, problems: list[BadRow], tell: Tell
) -> pd.DataFrame:
    """Each row's name and absolute path, or neither if its path is refused."""
    folders = [f for f in listing.folders if not boundary or f.resolve().is_relative_to(boundary)]
    finder, found = FileFinder(*folders or listing.folders), {}
    paths = {each: finder.find(each) for each in listing.rows["path"].unique() if "\0" not in each}
    elsewhere = _elsewhere(paths, listing.root, tell)
    for label, written in listing.rows["path"].items():
        if not written or "\0" in written:
            problems.append(BadRow(where(label), "it names no file", "add one or delete the row"))
            continue
        path, *rivals = elsewhere.get(written) or [paths[written]]
        if boundary and (is_absolute(written) or not _is_inside(path, boundary)):
            problem = f"{shown(composed(written))} is not a path inside the upload"
            problems.append(BadRow(where(label), problem, "write it relative to the manifest"))
        elif str(path) != str(path).encode(errors="replace").decode():
            problem = f"the name {shown(composed(written))} is not valid Unicode"
            problems.append(BadRow(where(label), problem, "rename the file"))
        elif rivals:
            names = name_some(_clip_name(each, listing.root, "") for each in (path, *rivals))
            problem = f"{shown(written)} was not found as written, and could be any of {names}"
            problems.append(BadRow(where(label), problem, "write its whole path"))
        else:
            home = listing.root if written in elsewhere else listing.folders[0]
            found[label] = (_clip_name(path, home, written), str(path))
    located = pd.DataFrame(list(found.values()), list(found), ["clip", "path"], dtype="str")
    return located.reindex(listing.rows.index)


def _elsewhere(paths: dict[str, Path], root: Path, tell: Tell) -> dict[str, list[Path]]:
    """Recordings for paths that lack their extension or, if all of them do, their first folders.

    One file that is missing is not looked for in other folders: noisy/ann.wav is not ann.wav.
    """
    missing = [written for written, path in paths.items() if written and not os.path.isfile(path)]  # noqa: PTH113
    if not missing:
        return {}
    anywhere = len(missing) == len(paths.keys() - {""})
    names = []
    with suppress(InputError):
        names = [path.relative_to(root).as_posix() for path in recordings(root)]
    index = ClipIndex(pd.DataFrame({"clip": names}, dtype=object))  # Names may not be UTF-8.

    def fits(written: str, name: str) -> bool:
        more_folders = len(path_parts(name)) - len(path_parts(written))
        has_type = written.lower().endswith(AUDIO_SUFFIXES)
        is_same_type = not has_type or Path(written).suffix.lower() == Path(name).suffix.lower()
        is_there = (more_folders >= 0 or is_absolute(written)) if anywhere else more_folders == 0
        return is_same_type and is_there

    found = {w: [names[row] for row in index.closest(w) if fits(w, names[row])] for w in missing}
    if sure := sorted(written for written in found if len(found[written]) == 1):
        tell(
            f"{counted(len(sure), 'path')} led to a recording only in part, as {shown(sure[0])} "
            f"to {shown(composed(found[sure[0]][0]))}."
        )
    return {written: [root / name for name in each] for written, each in found.items() if each}


def _is_inside(path: Path, boundary: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(boundary)


def _clip_name(path: Path, folder: Path, written: str) -> str:
    """The path from the manifest's folder, unless it was written in full and leads elsewhere."""
    full = os.path.normpath(path)
    name = full.removeprefix(os.path.normpath(folder) + os.sep)
    if name == full and not is_absolute(written):
        name = os.path.relpath(path, folder)
    return composed(name.replace(os.sep, "/"))


def passed_over(listing: Listing, clips: pd.DataFrame, whole_folder: bool) -> Iterator[str]:
    """Given just a manifest, only the folder that its recordings share is looked through."""
    used = {os.path.normpath(path) for path in clips["path"]}
    root, inside = listing.root, [p for p in used if p.startswith(f"{listing.root}{os.sep}")]
    if not (whole_folder or inside):
        return
    folder = root if whole_folder else Path(os.path.commonpath({*map(os.path.dirname, inside)}))
    others = []
    with suppress(InputError):
        known = {*map(folded, used), folded(str(listing.table))}
        others = [path for path in files_under(folder) if folded(str(path)) not in known]
    kinds = {
        "Recordings that are not used": [p for p in others if p.suffix.lower() in AUDIO_SUFFIXES],
        "Files that may hold sound, in a format that is not read": [
            path for path in others if path.suffix.lower() in UNREAD_SUFFIXES
        ],
        "Tables that are not used": [path for path in others if whole_folder and _is_table(path)],
    }
    for kind, paths in kinds.items():
        if paths:
            names = name_some((_clip_name(path, root, "") for path in paths), 8, quoted=True)
            yield f"{kind} ({len(paths):,}): {names}."


def _is_table(path: Path) -> bool:
    is_telling = any(word in path.stem.lower() for word in _TABLE_NAME_WORDS)
    suffix = path.suffix.lower()
    return suffix in (*SHEET_SUFFIXES, ".xlsm", ".numbers", ".sav") or (
        is_telling and suffix in (".txt", ".json", ".dat")
    )
