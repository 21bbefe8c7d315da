"""What is stored about a study at one moment, and which of its answers count."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from voxage.analysis.ages import SEXES
from voxage.analysis.items import CONDITIONS, QUESTIONS
from voxage.analysis.provenance import Provenance

from ...protocol import Variable, columns
from ...protocol.experiments import listed_columns
from ...protocol.sections import NATIVE_LANGUAGE
from ...schema.base import now
from ...schema.listening import listener
from ...storage import Store
from ...storage.frames import read_frame
from ..listening import listener_counts, listener_status, release_lapsed
from ..models.runs import study_predictions
from ..studies import Study, get_study, study_clips
from .answers import no_answers, question_column, read_answers, update_answers
from .native_languages import recognised_language

STATUSES = ("finished", "listening", "dropped", "screened out")
_AGE_BAND = Variable("age_band", "manifest", "age_band", "The age band that the manifest gives.")


@dataclass(frozen=True, eq=False)
class Records:
    """`listeners` and `answers` hold everybody and everything. All was read at the same moment.

    `listed` has the manifest's further columns for each row of `clips`, named as among judgments.
    """

    study: Study
    read_at: datetime
    clips: pd.DataFrame
    listed: pd.DataFrame
    listeners: pd.DataFrame
    answers: pd.DataFrame
    predictions: pd.DataFrame

    @cached_property
    def test_clips(self) -> pd.DataFrame:
        return self.clips[self.clips["role"] == "test"]

    @cached_property
    def variables(self) -> list[Variable]:
        """The researcher's own columns among the judgments."""
        keys = dict.fromkeys(key for each in self.clips["other_columns"] for key in each)
        return [
            *([_AGE_BAND] if _AGE_BAND.name in self.listed else []),
            *columns(self.study.protocol, keys),
        ]

    @property
    def roles(self) -> dict[str, str]:
        """The constant columns that tell `voxage analyze` which columns are what."""
        protocol = self.study.protocol
        asked = [each.id for each in protocol.trial.questions]
        named = {CONDITIONS: protocol.condition_columns, QUESTIONS: asked}
        return {role: ",".join(names) for role, names in named.items() if names}

    @cached_property
    def said(self) -> pd.DataFrame:
        """For each row of `listeners`, the answers that hold nothing that they typed."""
        return pd.DataFrame(
            {
                each.name: _choices(self.listeners["said"], each.key)
                for each in self.variables
                if each.source == "listener"
            },
            self.listeners.index,
        )

    @cached_property
    def included(self) -> pd.Series:
        """The ids of the listeners who count."""
        return self.listeners["listener_id"][self.listeners["counted"]]

    @property
    def has_left(self) -> pd.Series:
        """Which listeners do not count because they gave up, or were screened out."""
        unfinished = self.listeners["status"].isin(["dropped", "screened out"])
        return unfinished & (not self.study.protocol.listeners.count_unfinished)

    @property
    def not_counted(self) -> dict[str, int]:
        """How many listeners do not count, for each reason. Nobody is there twice."""
        others = self.listeners[~self.listeners["counted"]]
        reasons = others["status"].replace("dropped", "gave up")
        return dict(Counter(reasons.where(others["excluded"].isna(), "excluded")).most_common())

    @property
    def counting_rule(self) -> str:
        if self.study.protocol.listeners.count_unfinished:
            return "Every answer counts unless its listener is excluded."
        return "Answers count unless their listener gave up, was screened out or is excluded."

    @cached_property
    def judgments(self) -> pd.DataFrame:
        """The answers that count. Every label, score and export of judgments starts here."""
        return self.judgments_of(self.included)

    @property
    def turnout(self) -> dict[str, int]:
        """Everyone who started is in one status. Exclusion is counted apart from that."""
        statuses = Counter(self.listeners["status"].tolist())
        return {
            "started": len(self.listeners),
            **{status.replace(" ", "_"): statuses[status] for status in STATUSES},
            "excluded": int(self.listeners["excluded"].notna().sum()),
        }

    @cached_property
    def provenance(self) -> Provenance:
        """What must be said on every page, figure and export."""
        return Provenance(**self.marks) | Provenance.of(self.listeners)

    @property
    def marks(self) -> dict[str, bool]:
        """The part of that which is the study's own, and so is in every table's columns."""
        return {"rehearsal": self.study.rehearsal, "synthetic_voices": self.study.synthetic_voices}

    def judgments_of(self, listener_ids: pd.Series) -> pd.DataFrame:
        """These listeners' answers in main trials. A repeat is a column of its first hearing."""
        theirs = self.answers["listener_id"].isin(listener_ids)
        main = self.answers[theirs & (self.answers["kind"] == "main")].reset_index(drop=True)
        listener_row = _places(self.listeners, "listener_id", main)
        clip_row = _places(self.clips, "study_clip_id", main)
        who = _cells(self.listeners, listener_row, _ABOUT_LISTENERS)
        what = _cells(self.clips, clip_row, _ABOUT_CLIPS)
        asked = self.study.protocol.trial
        cells = {
            **{name: who[name] for name in ("listener", "listener_age", "listener_sex")},
            **{name: cells for name, cells in what.items() if name != "duration_s"},
            **main[["estimate", "noise", "position", "plays", "listened_ms", "response_ms"]],
            "duration_s": what["duration_s"],
            "repeat_estimate": self._repeats(main),
            "failed_checks": who["failed_checks"],
            "scale_min": asked.min_age,
            "scale_max": asked.max_age,
            "noisy_share": asked.noisy_share if asked.asks_noise else np.nan,
            "simulated": who["simulated"],
            **self.marks,
            **_cells(self.listed, clip_row),
            **_cells(self.said, listener_row),
            **{each.id: main[question_column(each.id)] for each in asked.questions},
            **{
                role: pd.Series(names, main.index, "category") for role, names in self.roles.items()
            },
        }
        return pd.DataFrame(cells, copy=False)

    def _repeats(self, main: pd.DataFrame) -> np.ndarray:
        def hearings(answers: pd.DataFrame) -> np.ndarray:
            return np.asarray(answers["listener_id"] * 2**32 + answers["study_clip_id"])

        again = self.answers[self.answers["kind"] == "repeat"].sort_values("position")
        seconds = again["estimate"].groupby(hearings(again)).first()
        return seconds.reindex(hearings(main)).to_numpy(dtype=float)


def read_records(store: Store, study: Study, earlier: Records | None = None) -> Records:
    """Everything that results rest on. With `earlier`, only what has changed since is fetched."""
    with reading_records(store, study, earlier) as (_, records):
        return records


@contextmanager
def reading_records(
    store: Store, study: Study, earlier: Records | None = None, *, with_answers: bool = True
) -> Iterator[tuple[Store, Records]]:
    """The same, with a store in which anything further is read as it was at that moment."""
    # In this order, no model is left that learnt from somebody who had given up by `read_at`.
    read_at = now()
    release_lapsed(store, study.id)
    with store.at_one_moment() as moment:
        yield moment, _read(moment, get_study(moment, study.name), read_at, earlier, with_answers)


def _read(
    moment: Store, study: Study, read_at: datetime, earlier: Records | None, with_answers: bool
) -> Records:
    if earlier and earlier.study.created_at != study.created_at:
        earlier = None  # a deleted draft, whose id this study was given
    with moment.connect() as connection:
        listeners = _read_listeners(connection, study, read_at)
        if earlier:
            ids = listeners["listener_id"]
            answers = update_answers(connection, study, earlier.answers, earlier.read_at, ids)
        else:
            answers = (read_answers if with_answers else no_answers)(connection, study)
    if earlier and earlier.study.revision == study.revision:
        return replace(earlier, study=study, read_at=read_at, listeners=listeners, answers=answers)
    clips = study_clips(moment, study).rename(columns={"age": "speaker_age", "sex": "speaker_sex"})
    predictions = study_predictions(moment, study)
    return Records(study, read_at, clips, _listed(clips, study), listeners, answers, predictions)


def _listed(clips: pd.DataFrame, study: Study) -> pd.DataFrame:
    listed = listed_columns(clips, study.protocol).replace("", None)
    bands = clips[[_AGE_BAND.name]].dropna(axis=1, how="all")
    return pd.concat([bands, listed], axis=1)


def _choices(said: pd.Series, key: str) -> pd.Series:
    cells = [each.get(key) or None for each in said]
    if key != NATIVE_LANGUAGE:
        return pd.Series(cells, said.index, "str")
    names = [typed and recognised_language(typed) for typed in cells]
    levels = sorted(set(filter(None, names)), key=str.casefold)
    return pd.Series(names, said.index, pd.CategoricalDtype(levels))


# Names that repeat on many rows are categories, which are many times quicker to group by.
_SEX = pd.CategoricalDtype(list(SEXES))
_ABOUT_LISTENERS: dict[str, Any] = {
    "listener": "category",
    "listener_age": float,
    "listener_sex": _SEX,
    "failed_checks": int,
    "simulated": bool,
}
_ABOUT_CLIPS: dict[str, Any] = {
    "speaker": "category",
    "speaker_age": float,
    "speaker_sex": _SEX,
    "clip": "category",
    "item": "category",
    "duration_s": float,
}


def _places(table: pd.DataFrame, key: str, answers: pd.DataFrame) -> np.ndarray:
    """The table's row for each answer."""
    return np.asarray(pd.Index(table[key]).get_indexer(pd.Index(answers[key])))


def _cells(
    table: pd.DataFrame, places: np.ndarray, types: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Each column's cells in these rows. `types` picks some columns, and converts them."""
    typed = {name: table[name].astype(kind) for name, kind in types.items()} if types else table
    return {str(name): column.array.take(places) for name, column in typed.items()}


def _read_listeners(connection: Connection, study: Study, at: datetime) -> pd.DataFrame:
    query = select(
        listener.c.id.label("listener_id"),
        listener.c.pseudonym.label("listener"),
        listener.c.age.label("listener_age"),
        listener.c.sex.label("listener_sex"),
        listener_status(study.protocol, at).label("status"),
        listener_counts(study.protocol, at).label("counted"),
        *listener.c["screened_out", "excluded", "failed_checks", "simulated"],
        listener.c.answers.label("said"),
    )
    found = read_frame(
        connection, query.where(listener.c.study_id == study.id).order_by("listener_id")
    )
    return found.astype(
        {"listener_id": int, "listener_age": float, "simulated": bool, "counted": bool}
    )
