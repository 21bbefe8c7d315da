"""Which cells of this file are answers, and whose?

Every layout becomes a long table of text, indexed by where each answer stands in the file.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from ...ages import OLDEST_AGE
from ...corpus.files import AUDIO_SUFFIXES
from ...errors import InputError
from ...tables import header_key, is_missing, parse_numbers, read_table
from ...tables.bad_rows import shown
from ..judgments import MARKS, NUMBERS

COLUMNS: dict[str, tuple[str, ...]] = {
    "listener": (
        *("listener id", "rater", "rater id", "judge", "annotator", "participant"),
        *("participant id", "subject", "subject id", "prolific pid", "worker id", "respondent"),
        *("response id", "run id"),
    ),
    "speaker": ("speaker id", "talker", "talker id", "spk", "spk id"),
    "clip": ("stimulus", "file", "filename", "audio", "audio file", "path", "recording", "item"),
    "estimate": (
        *("estimated age", "age estimate", "perceived age", "guessed age", "age guess", "guess"),
        *("judged age", "judgment", "judgement", "rating", "response", "answer"),
    ),
    "speaker_age": ("true age", "actual age", "real age", "chronological age", "talker age"),
    "speaker_sex": ("speaker gender", "talker sex", "talker gender"),
    "listener_age": ("rater age", "participant age", "subject age"),
    "listener_sex": (
        *("listener gender", "rater sex", "rater gender", "participant sex"),
        *("participant gender", "subject sex", "subject gender"),
    ),
    "noise": ("noise level",),
    **dict.fromkeys(("repeat_estimate", *NUMBERS, *MARKS), ()),
    "response_ms": ("rt",),
}
_OTHER_COLUMNS = {"age": (), "sex": ("gender",), "trial_type": ()}
_SUMMARIES = ("mean", "average", "median", "total", "sum", "sd", "stdev", "std", "count")
_AUDIO_NAME = rf"""([^"'<>=]+(?:{"|".join(map(re.escape, AUDIO_SUFFIXES))}))\b"""
_ONLY_ANSWER = r'^\{"[^"]*":\s*"?([^",]*)"?\}$'


def read_long(
    path: Path, columns: Mapping[str, str], rows: str | None, notes: list[str]
) -> pd.DataFrame:
    """`notes` is told of every guess that was made and everything that was passed over."""
    table = _read(path, columns)
    if table.empty:
        raise InputError(f"{path.name} has a header but no rows.")
    if "estimate" not in table:
        return _melted(table, _row_side(table, rows, path.name), path.name, notes)
    if "listener" not in table:
        raise _no_column("listener", table, path.name)
    if "speaker" not in table and "clip" not in table:
        raise _no_column("speaker", table, path.name)
    if "trial_type" in table:
        table = _jspsych_trials(table, notes)
    return _with_owners(table, notes)


def listed(names: Iterable[str], most: int = 5) -> str:
    """
    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    names = list(names)
    return ", ".join(map(shown, names[:most])) + f" and {len(names) - most:,} more" * (
        len(names) > most
    )


def _read(path: Path, columns: Mapping[str, str]) -> pd.DataFrame:
    if unknown := [name for name in columns if name not in COLUMNS]:
        raise InputError(f"There is no column {unknown[0]!r} to fill: use {', '.join(COLUMNS)}.")
    # Under a name that no file has, so that the user's choice beats a column with our own name.
    chosen = {f"chosen as {name}": name for name in columns}
    accepted: dict[str, tuple[str, ...]] = {
        alias: (columns[name],) for alias, name in chosen.items()
    }
    accepted |= {name: headers for name, headers in COLUMNS.items() if name not in columns}
    table = read_table(path, accepted | _OTHER_COLUMNS)
    for alias, name in chosen.items():
        if alias not in table:
            found = listed((chosen.get(title, title) for title in table.columns), 30)
            raise InputError(f"{path.name} has no column {columns[name]!r}. It has {found}.")
    return table.drop(columns=list(columns), errors="ignore").rename(columns=chosen)


def _no_column(name: str, table: pd.DataFrame, source: str, why: str = "") -> InputError:
    return InputError(
        f"{source} has no column for the {name}{why}. Its columns are {listed(table.columns, 30)}. "
        f"Name the right one with --column {name}=HEADER."
    )


def _jspsych_trials(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """jsPsych writes a row for every screen. A key press or a button's number is never an age."""
    kinds = table["trial_type"]
    if not kinds.str.contains("-response|^survey|^preload|^instructions").any():
        return table
    if "clip" in table:
        played = table["clip"].str.extract(_AUDIO_NAME, flags=re.IGNORECASE, expand=False)
        table = table.assign(clip=played.fillna(table["clip"].where(kinds.str.match("audio"), "")))
    about_a_voice = table.filter(["speaker", "clip"]).ne("").any(axis=1)
    trials = table[about_a_voice & ~kinds.str.contains("keyboard|button|preload")]
    if skipped := len(table) - len(trials):
        notes.append(f"jsPsych screens that ask for no voice's age were passed over: {skipped:,}.")
    return trials.assign(estimate=trials["estimate"].str.replace(_ONLY_ANSWER, r"\1", regex=True))


def _with_owners(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A bare "age" or "sex" belongs to the side on which it never changes."""
    ids = {"listener": "listener", "speaker": "speaker" if "speaker" in table else "clip"}
    for trait in table.columns.intersection(["age", "sex"]):
        given = table[~is_missing(table[trait])]
        owners = [s for s, key in ids.items() if given.groupby(key)[trait].nunique().max() == 1]
        if len(owners) == 1 and f"{owners[0]}_{trait}" not in table:
            table = table.rename(columns={trait: f"{owners[0]}_{trait}"})
            notes.append(f"The column for {trait} was read as the {owners[0]}'s.")
        elif len(owners) != 1 and len(given):
            notes.append(
                f"The column for {trait} was not used, as it is unclear whose it is. Say so with "
                f"--column speaker_{trait}=HEADER or --column listener_{trait}=HEADER."
            )
    return table


def _row_side(table: pd.DataFrame, rows: str | None, source: str) -> tuple[str, str]:
    """What each row of a wide table stands for, and the column that holds its id."""
    if rows not in (None, "listeners", "speakers"):
        raise InputError(f"Rows cannot be {rows!r}: give listeners or speakers.")
    named = [name for name in ("listener", "speaker", "clip") if name in table]
    key = named[0] if named else table.columns[0]
    ids = table.loc[table[key] != "", key]
    if named[:1] == ["listener"] and len(named) > 1:
        raise _no_column("estimate", table, source)
    if ids.duplicated().any():
        twice = shown(ids[ids.duplicated()].iloc[0])
        raise _no_column("estimate", table, source, f", and is not wide, as {twice} has two rows")
    if rows is None and not named:
        why = ". If it is wide, add --rows listeners or --rows speakers to say what a row is"
        raise _no_column("estimate", table, source, why)
    return (rows or ("listeners" if key == "listener" else "speakers")).removesuffix("s"), key


def _melted(
    table: pd.DataFrame, rows: tuple[str, str], source: str, notes: list[str]
) -> pd.DataFrame:
    """An empty cell is no judgment. Rows and columns of means and totals are none either."""
    side, key = rows
    other = "speaker" if side == "listener" else "listener"
    traits = {t: f"{side}_{t}" for t in ("age", "sex") if f"{side}_{t}" not in table}
    table = table.rename(columns={key: key if key == "clip" and other == "listener" else side})
    table = table.rename(columns=traits)
    described = [name for name in table.columns if name in COLUMNS or name in _OTHER_COLUMNS]
    ids = table[side if side in table else "clip"]
    summaries = ids.map(header_key).isin(_SUMMARIES)
    cells = table[~summaries].drop(columns=described).stack()
    cells = pd.Series(cells[~is_missing(pd.Series(cells))], name="estimate")
    plausible = parse_numbers(cells, low=0, high=OLDEST_AGE, problems=[]).notna()
    shares = plausible.groupby(level=1, sort=False).mean()
    skipped = [h for h, share in shares.items() if share < 0.5 or header_key(str(h)) in _SUMMARIES]
    if len(skipped) == len(shares):
        raise _no_column("estimate", table, source)
    cells = cells[~cells.index.isin(skipped, level=1)]
    lines, headers = cells.index.get_level_values(0), cells.index.get_level_values(1)
    notes.append(
        f"{source} was read as a wide table, with the {other}s {listed(headers.unique())}."
    )
    if passed := [*map(str, skipped), *ids[summaries]]:
        notes.append(f"These rows or columns hold no judgments: {listed(passed, 20)}.")
    long = table.loc[lines, described].assign(**{other: headers, "estimate": cells.array})
    return long.set_axis("line " + lines.astype(str) + ", column " + headers)
