"""Build each exported table. With no answers yet, it still has its columns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
from sqlalchemy import select

from ....protocol.experiments import listed_columns
from ....protocol.variables import ANSWER_PREFIX
from ....schema.listening import judgment, listener, trial
from ....storage import Store
from ....storage.frames import read_frame
from ...corpora import corpus_clips
from ...listening.exclusions import read_decisions
from ...models.runs import study_predictions
from .. import Records
from ..answers import question_column
from .columns import TABLES, columns_of

if TYPE_CHECKING:
    from ..findings import Findings

# Gaps make these floats in memory, but a file should say 34 and not 34.0.
_WHOLE = ("listener_age", "plays", "listened_ms", "response_ms", "repeat_estimate")
MOMENTS = ("answered_at", "started_at", "finished_at", "decided_at")
_TRIAL_KEYS = ["trial_id", "listener_id", "study_clip_id", "position", "kind"]
WITHOUT_ANSWERS = ("predictions", "clips", "exclusions")


@dataclass(frozen=True, eq=False)
class Source:
    """What exports are made from. `store` stands at the moment when the `records` were read.

    Several tables need no statistics, and do not load them.
    """

    store: Store
    records: Records
    with_times: bool = True

    @cached_property
    def findings(self) -> "Findings":
        from ..findings import Findings

        return Findings(self.records)


def export_table(source: Source, name: str) -> pd.DataFrame:
    records = source.records
    table = _BUILDERS[name](source).assign(**records.marks, **records.roles)
    table = table.reindex(columns=list(columns_of(name, records)))
    ours = TABLES[name].columns
    moments = {
        column: _in_utc(table[column]) for column in MOMENTS if column in ours and source.with_times
    }
    whole = {column: "Int64" for column in _WHOLE if column in ours}
    return table.assign(**moments).astype(whole).reset_index(drop=True)


def _in_utc(moments: pd.Series) -> pd.Series:
    """As text, since a spreadsheet's dates have no time zone."""
    seconds = pd.to_datetime(moments, utc=True).to_numpy(dtype="datetime64[s]")
    return (pd.Series(seconds.astype(str), moments.index, dtype=str) + "Z").where(moments.notna())


def _judgments(source: Source) -> pd.DataFrame:
    return source.records.judgments.sort_values(["listener", "position"])


def _labels(source: Source) -> pd.DataFrame:
    if source.findings.labels is None:
        return pd.DataFrame()
    questions = source.records.study.protocol.trial.questions
    counts = [f"{each.id}_{choice}" for each in questions for choice in each.choices]
    return source.findings.labels.assign(
        **{name: 0 for name in counts if name not in source.findings.labels}
    )


def _predictions(source: Source) -> pd.DataFrame:
    """With those for the corpus's other clips, which a perceived-age model labels too."""
    store, study = source.store, source.records.study
    predictions = study_predictions(store, study, unrated=True)
    if not (conditions := list(study.protocol.condition_columns)):
        return predictions
    clips = corpus_clips(store, study.corpus_id).set_index("clip")
    return predictions.join(listed_columns(clips, study.protocol)[conditions], on="clip")


def _speaker_labels(source: Source) -> pd.DataFrame:
    from ...models.speaker_labels import speaker_labels

    return speaker_labels(source.store, source.findings)


def _clips(source: Source) -> pd.DataFrame:
    records = source.records
    return records.clips.reindex(columns=TABLES["clips"].columns).join(records.listed)


def _trials(source: Source) -> pd.DataFrame:
    records = source.records
    table = records.answers.merge(_special_trials(source), how="outer", on=_TRIAL_KEYS)
    table = table[table["estimate"].notna() | table["problem"].notna()]
    if source.with_times:
        table = table.merge(_answer_times(source), how="left", on="trial_id")
    who = records.listeners[["listener_id", "listener", "excluded", "simulated", "counted"]]
    what = records.clips[["study_clip_id", "speaker", "clip"]]
    table = table.merge(who.astype({"listener": "category"}), on="listener_id").merge(what)
    questions = records.study.protocol.trial.questions
    asked = {each.id: table[question_column(each.id)] for each in questions}
    table = table.rename(columns={"kind": "trial_kind"}).assign(**asked)
    whole = {"estimate": "Int64", "instructed_answer": "Int64"}
    return table.astype(whole).sort_values(["listener", "position"])


def _special_trials(source: Source) -> pd.DataFrame:
    """The attention checks, and the trials that got a report in place of an answer."""
    query = (
        select(
            trial.c.id.label("trial_id"),
            *trial.c[(*_TRIAL_KEYS[1:], "instructed_answer", "problem")],
        )
        .join_from(trial, listener)
        .where(listener.c.study_id == source.records.study.id)
        .where(trial.c.instructed_answer.is_not(None) | trial.c.problem.is_not(None))
    )
    with source.store.connect() as connection:
        return read_frame(connection, query).astype(source.records.answers.dtypes[_TRIAL_KEYS])


def _answer_times(source: Source) -> pd.DataFrame:
    query = select(judgment.c.trial_id, judgment.c.created_at.label("answered_at"))
    with source.store.connect() as connection:
        times = read_frame(connection, query.where(judgment.c.study_id == source.records.study.id))
    return times.astype({"trial_id": int})


def _listeners(source: Source) -> pd.DataFrame:
    table = _people(source, "headphone_attempts", "consent_version")
    said = pd.DataFrame(table["said"].tolist(), index=table.index).add_prefix(ANSWER_PREFIX)
    return table.join(said)


def _participants(source: Source) -> pd.DataFrame:
    table = _people(source, "participant_id", "session_id", "platform_study_id")
    return table.dropna(subset="participant_id")


def _people(source: Source, *columns: str) -> pd.DataFrame:
    from ..rosters import listener_table

    query = select(
        listener.c.id.label("listener_id"),
        listener.c.created_at.label("started_at"),
        *listener.c[("finished_at", *columns)],
    ).where(listener.c.study_id == source.records.study.id)
    with source.store.connect() as connection:
        details = read_frame(connection, query)
    return listener_table(source.records, source.findings).merge(details, on="listener_id")


def _exclusions(source: Source) -> pd.DataFrame:
    return read_decisions(source.store, source.records.study)


_BUILDERS: dict[str, Callable[[Source], pd.DataFrame]] = {
    "labels": _labels,
    "speaker-labels": _speaker_labels,
    "judgments": _judgments,
    "predictions": _predictions,
    "trials": _trials,
    "listeners": _listeners,
    "exclusions": _exclusions,
    "clips": _clips,
    "participants": _participants,
}
