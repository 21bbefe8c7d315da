"""How is this corpus laid out?

Each layout is a small adapter to one `Listing`, which `manifest` then checks in the same way.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..tables import BadRow, read_table
from ..tables.bad_rows import where
from ..tables.reading import read_bytes
from ..tables.sheets import decode_text
from .files import composed, entries, is_recording, recordings

MANIFEST_COLUMNS = {
    "path": (
        *("file", "filename", "audio", "wav", "file path", "audio path", "audio file"),
        *("audio filepath", "wav path", "wav file", "wav filename", "recording", "clip"),
        *("stimulus", "datei", "fichier", "archivo"),
    ),
    "speaker": (
        *("speaker id", "talker", "spk", "spk id", "client id", "talker id", "speaker name"),
        *("participant", "participant id", "subject", "subject id", "sprecher", "locuteur"),
    ),
    "age": ("speaker age", "true age", "age years", "age in years", "alter", "edad"),
    "age_band": ("age group", "age range"),
    "sex": ("speaker sex", "gender", "speaker gender", "geschlecht", "sexe", "sexo"),
}
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".txt"}
_USUAL_NAMES = ("manifest", "validated", "speakers", "metadata")


@dataclass(frozen=True)
class Listing:
    """Rows of text with a `path` column, indexed by where each was found."""

    name: str
    rows: pd.DataFrame
    folders: tuple[Path, ...]
    """Where paths may start. Clips are named from the first."""
    problems: tuple[BadRow, ...] = ()


def read_listing(source: Path) -> Listing:
    if not source.exists():
        raise InputError(f"{source} was not found: give a manifest or a folder of recordings.")
    if source.is_dir():
        return _folder(source)
    if source.name == "wav.scp":
        return _kaldi(source.parent)
    return _vctk(source) if source.name.lower().endswith("speaker-info.txt") else _manifest(source)


def _folder(folder: Path) -> Listing:
    """Unzipping often wraps a corpus in a folder, so look inside one that stands alone."""
    inside = entries(folder)
    for path in inside:
        if path.name == "wav.scp" or path.name.lower().endswith("speaker-info.txt"):
            return read_listing(path)
    if listing := _manifest_among(inside):
        return listing
    folders = [path for path in inside if path.is_dir()]
    loose = any(is_recording(path) for path in inside)
    if len(folders) == 1 and not loose and not folders[0].is_symlink():
        return _folder(folders[0])
    _refuse_corpora_inside(folder, folders)
    return _bare(folder)


def _manifest_among(paths: Iterable[Path]) -> Listing | None:
    tables = [path for path in paths if path.suffix.lower() in _TABLE_SUFFIXES and path.is_file()]
    tables.sort(key=lambda path: path.stem.lower() not in _USUAL_NAMES)
    listings, errors = [], []
    for path in tables:
        try:
            listing = _manifest(path)
        except InputError as error:
            # Transcripts and notes are no manifest, but a spreadsheet was meant as one: to pass
            # over it would drop its ages without a word.
            if path.suffix.lower() not in {".txt", ".json"}:
                errors.append(error)
            continue
        if path.stem.lower() in _USUAL_NAMES[:2]:
            return listing
        listings.append(listing)
    if len(listings) > 1:
        names = ", ".join(listing.name for listing in listings)
        raise InputError(f"There are several manifests ({names}): give the one that you mean.")
    if errors and not listings:
        raise InputError(f"{errors[0]}\nIf it is no manifest, move it out of the folder.")
    return listings[0] if listings else None


def _refuse_corpora_inside(folder: Path, folders: Iterable[Path]) -> None:
    """Read as a bare folder, they would lose their ages, and train/ would become a speaker."""
    stems = {"wav.scp", "speaker-info.txt"}
    stems |= {stem + suffix for stem in _USUAL_NAMES for suffix in (".csv", ".tsv", ".xlsx")}
    found = [p for child in folders for p in entries(child) if p.name.lower() in stems]
    if found:
        names = ", ".join(path.relative_to(folder).as_posix() for path in found[:5])
        raise InputError(f"{folder.name} holds corpora of its own ({names}): give one of those.")


def _manifest(path: Path) -> Listing:
    """Our own layout, and Common Voice's, whose paths start in clips/."""
    rows = read_table(path, MANIFEST_COLUMNS, required=["path"])
    return Listing(path.name, rows, (path.parent, path.parent / "clips"))


def _bare(folder: Path) -> Listing:
    """One folder for each speaker or, among loose files, one speaker for each file."""
    paths = [path.relative_to(folder) for path in recordings(folder)]
    speakers = [composed(p.parent.as_posix() if p.parent.name else p.stem) for p in paths]
    return _found_on_disk(folder.name, folder, paths, {"speaker": speakers})


def _found_on_disk(
    name: str, folder: Path, paths: list[Path], columns: dict[str, list[str]]
) -> Listing:
    if not paths:
        raise InputError(f"{folder.name} holds no recordings and no manifest that lists any.")
    written = [path.as_posix() for path in paths]
    rows = pd.DataFrame(columns, index=[composed(path) for path in written], dtype="str")
    rows["path"] = pd.Series(written, index=rows.index, dtype=object)  # Names may not be UTF-8.
    return Listing(name, rows, (folder,))


def _vctk(info_path: Path) -> Listing:
    """Speaker 301 has a folder p301. Of two microphones the first is used."""
    columns = {"speaker": ("id",), "age": (), "sex": ("gender",)}
    info = read_table(info_path, columns, required=["speaker"]).rename(columns=str.lower)
    info["speaker"] = info["speaker"].str.replace(r"^(\d+)$", r"p\1", regex=True)
    folder = info_path.parent
    found = [path.relative_to(folder) for path in recordings(folder)]
    firsts = {str(path).replace("_mic1.", "_mic2.") for path in found if "_mic1." in path.name}
    paths = [path for path in found if str(path) not in firsts]
    speakers = [composed(path.parent.name) for path in paths]
    # A speaker who is not described (p280, in one release) has no known age or sex.
    described = info.drop_duplicates("speaker").set_index("speaker").reindex(speakers).fillna("")
    cells = {str(column): described[column].tolist() for column in described}
    return _found_on_disk(info_path.name, folder, paths, {"speaker": speakers, **cells})


def _kaldi(folder: Path) -> Listing:
    if (folder / "segments").exists():
        raise InputError(
            f"{folder.name} has a segments file, so its utterances are parts of longer recordings. "
            "Cut them into one file each (with extract-segments), and list those in wav.scp."
        )
    problems: list[BadRow] = []
    rows = _kaldi_file(folder / "wav.scp", problems).rename(columns={"value": "path"})

    def look_up(file_name: str, keys: pd.Series) -> pd.Series:
        values = _kaldi_file(folder / file_name, problems).set_index("key")["value"]
        return keys.map(values).fillna("").astype("str")

    has = {path.name for path in entries(folder)}
    rows["speaker"] = look_up("utt2spk", rows["key"]) if "utt2spk" in has else rows["key"]
    for column, suffix in (("age", "age"), ("sex", "gender")):
        if f"utt2{suffix}" in has:
            rows[column] = look_up(f"utt2{suffix}", rows["key"])
        elif f"spk2{suffix}" in has:
            rows[column] = look_up(f"spk2{suffix}", rows["speaker"])
    if "text" in has:
        rows["text"] = look_up("text", rows["key"])
    commands = rows["path"].str.endswith("|")
    problem, fix = "it is a command, and those are never run", "give the audio file's path instead"
    problems += [BadRow(place, problem, fix) for place in rows.index[commands]]
    rows = rows[~commands].rename(columns={"key": "utterance"})
    # Recipes write paths from their own top folder, usually two above data/train.
    return Listing(folder.name, rows, (folder, *folder.parents[:2]), tuple(problems))


def _kaldi_file(path: Path, problems: list[BadRow]) -> pd.DataFrame:
    """Lines of a key, white space and a value."""
    lines = decode_text(read_bytes(path, path.name), path.name).splitlines()
    pairs = {
        f"{path.name} {where(number)}": [*line.strip().split(maxsplit=1), ""][:2]
        for number, line in enumerate(lines, 1)
        if line.strip()
    }
    rows = pd.DataFrame(list(pairs.values()), list(pairs), ["key", "value"], dtype="str")
    rows = rows.drop_duplicates()
    again = rows["key"].duplicated()
    problems += [
        BadRow(str(place), f"{key!r} already has another value", "keep one of the two lines")
        for place, key in rows["key"][again].items()
    ]
    return rows[~again]
