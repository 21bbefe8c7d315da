"""Lay an upload's files out as its manifest expects them.

A browser sends chosen files without their folders, a zip adds a folder of its own, and a correction
arrives alone. So a file is recognised by how its path ends, but only when just one file fits:
a recording in the wrong row would give a voice another speaker's age.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from voxage.analysis.corpus import ClipIndex
from voxage.analysis.corpus.files import FileFinder, entries, is_recording
from voxage.analysis.corpus.kaldi import KALDI_FILE
from voxage.analysis.corpus.layouts import find_table, read_listing, table_worth
from voxage.analysis.errors import InputError
from voxage.analysis.progress import Progress
from voxage.analysis.tables import ReadOptions
from voxage.analysis.tables.files import SHEET_SUFFIXES, TEXT_SUFFIXES

from ....storage import Store
from .limits import check_room, confined_path, move
from .receiving import Upload, discard_if_empty, files_below, get_upload
from .unzipping import finish_unzipping, unzip

_MOST_MANIFESTS = 50


def arrange_corpus(
    store: Store,
    upload: Upload,
    manifest: str,
    progress: Progress,
    options: ReadOptions | None = None,
) -> Path:
    """Take in what has arrived since the last try, and give the source to import.

    `manifest` chooses among several, by its path in the upload. A table that was just sent as a
    correction beats it. Either choice holds for later tries; without one, the reader chooses.
    """
    if manifest and upload.arranged.exists():
        _choose(upload, manifest)
    try:
        archives = [p for p in files_below(upload.incoming) if _is_zip(p, upload)]
        finish_unzipping(upload)
        for archive in archives:
            unzip(store, upload, archive, progress)
        is_first = not upload.arranged.exists()
        _take_in(upload)
    except (InputError, OSError):
        discard_if_empty(store, upload)  # A bad zip costs only itself.
        raise
    check_room(store, get_upload(store, upload.id).size_bytes)  # importing makes a copy
    if manifest and is_first:
        _choose(upload, manifest)
    source, top = upload.arranged / chosen_manifest(upload), unwrapped(upload.arranged)
    _place_new_recordings(upload.incoming, top, _listed_places(source, top, options or {}))
    _bring_missing_recordings(top, _listed_places(source, top, options or {}))
    return source


def _choose(upload: Upload, manifest: str) -> None:
    if manifest not in manifests_in(upload):
        raise InputError(f"The upload holds no manifest named {manifest!r}.")
    upload.choice.write_text(manifest, encoding="utf-8")


def chosen_manifest(upload: Upload) -> str:
    return upload.choice.read_text(encoding="utf-8") if upload.choice.exists() else ""


def table_in_use(upload: Upload, options: ReadOptions) -> Path | None:
    if chosen := chosen_manifest(upload):
        return upload.arranged / chosen
    with suppress(InputError):
        return find_table(upload.arranged, options)[0]
    return None


def manifests_in(upload: Upload) -> list[str]:
    """The files that could describe the corpus, nearest the top first."""
    files = [path for path in upload.arranged.rglob("[!.]*") if path.is_file()]
    texts = [path for path in files if path.suffix.lower() in TEXT_SUFFIXES]
    texts = sorted(texts, key=lambda path: len(path.parts))[:_MOST_MANIFESTS]
    found = [p for p in files if p.suffix.lower() in SHEET_SUFFIXES or p.name == KALDI_FILE]
    paths = [path.relative_to(upload.arranged) for path in [*found, *filter(_is_table, texts)]]
    paths.sort(key=lambda path: (len(path.parts), path))
    return [path.as_posix() for path in paths[:_MOST_MANIFESTS]]


def _is_zip(path: Path, upload: Upload) -> bool:
    """A zip inside a chosen folder is more likely its backup than a part of the corpus."""
    return path.suffix.lower() == ".zip" and path.parent == upload.incoming


def _is_table(path: Path) -> bool:
    if path.suffix.lower() in TEXT_SUFFIXES:
        return table_worth(path, {}) > 0
    return path.suffix.lower() in SHEET_SUFFIXES


def _take_in(upload: Upload) -> None:
    if upload.arranged.exists():
        _replace_manifests(upload)
    elif files_below(upload.incoming):
        upload.incoming.replace(upload.arranged)
    else:
        raise InputError("The upload holds no files.")


def _replace_manifests(upload: Upload) -> None:
    """A lone table, whatever its name, replaces the one in use, and any other text its namesake."""
    incoming, top, old = upload.incoming, unwrapped(upload.arranged), table_in_use(upload, {})
    new = [path.relative_to(incoming) for path in files_below(incoming) if not is_recording(path)]
    namesakes = _pair_up(new, (path.relative_to(top) for path in files_below(top)))
    places = {path: top / namesakes.get(path, path) for path in new}
    if len(tables := [path for path in new if _is_table(incoming / path)]) == 1:
        if old and old.name != KALDI_FILE and tables[0] not in namesakes:
            old.unlink()
            places[tables[0]] = old.with_name(tables[0].name)
        chosen = places[tables[0]].relative_to(upload.arranged).as_posix()
        upload.choice.write_text(chosen, encoding="utf-8")
    for path, place in places.items():
        move(incoming / path, place)


def unwrapped(folder: Path) -> Path:
    inside = entries(folder)
    return unwrapped(inside[0]) if len(inside) == 1 and inside[0].is_dir() else folder


def _listed_places(source: Path, top: Path, options: ReadOptions) -> dict[Path, Path]:
    """Where the reader will look for each path that is listed. Faults are left for it to name."""
    try:
        listing = read_listing(source, options, top)
    except InputError:
        return {}
    home = listing.folders[0]
    finder = FileFinder(*(f for f in (*listing.folders, top) if f.is_relative_to(top)))
    places = {}
    for written in listing.rows["path"]:
        with suppress(InputError):
            listed = confined_path(home, written).relative_to(home)
            places[listed] = finder.find(written)
    return places


def _place_new_recordings(incoming: Path, top: Path, places: dict[Path, Path]) -> None:
    new = [path.relative_to(incoming) for path in files_below(incoming)]
    rows = _pair_up(new, places)
    for path in new:
        move(incoming / path, places[rows[path]] if path in rows else top / path)


def _bring_missing_recordings(top: Path, places: dict[Path, Path]) -> None:
    in_place = set(places.values())
    spare = (path.relative_to(top) for path in files_below(top) if path not in in_place)
    for listed, found in _pair_up(places, spare).items():
        if not places[listed].exists():
            move(top / found, places[listed])


def _pair_up(paths: Iterable[Path], candidates: Iterable[Path]) -> dict[Path, Path]:
    """Each path with the candidate that ends like it, where neither has a rival."""
    candidates = list(candidates)
    names = [each.as_posix() for each in candidates]
    index = ClipIndex(pd.DataFrame({"clip": names}, dtype=object))  # Names may not be UTF-8.
    suitors: dict[Path, list[Path]] = defaultdict(list)
    sole_fit = {}
    for path in paths:
        fits = [candidates[row] for row in index.fitting(path.as_posix())]
        fits = [fit for fit in fits if fit.suffix.lower() == path.suffix.lower()]
        for fit in fits:
            suitors[fit].append(path)
        if len(fits) == 1:
            sole_fit[path] = fits[0]
    return {path: fit for path, fit in sole_fit.items() if len(suitors[fit]) == 1}
