"""Mixed models take too long for a live page, so a job fits them and stores the results."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, delete, insert, select
from sqlalchemy.exc import IntegrityError

from voxage.analysis import human
from voxage.analysis.jsonable import jsonable

from ....schema.runs import mixed_model
from ....storage import Store
from ...models.refits import studies_to_refit
from ...studies import Study, study_by_id
from .. import Findings, Records, read_records
from ..experiments import Tested

_TABLES = ("coefficients", "f_tests", "contrasts")


@dataclass(frozen=True, eq=False)
class StoredModel:
    """The model of error and the planned tests.

    They rest only on listeners who still count, and may lack the newest answers.
    """

    model: human.MixedModel | None
    problem: str | None
    tests: list[Tested]
    read_at: datetime
    is_current: bool


def refresh_slow_statistics(store: Store) -> bool:
    """Fit the model of every study that needs it. True if there was one."""
    due = studies_to_refit(store)
    for study_id in due:
        _fit_and_store(store, study_by_id(store, study_id))
    return bool(due)


def stored_model(
    store: Store, records: Records, earlier: StoredModel | None = None
) -> StoredModel | None:
    """None while they wait for a worker. What was made from `earlier` is kept if it still holds."""
    with store.connect() as connection:
        row = connection.execute(select(mixed_model).where(_of(records.study))).first()
    if row is None or not set(row.listener_ids) <= set(records.included):
        return None
    current = row.n_answers >= len(records.answers) and row.listener_ids == heard(records)
    if not (row.fit or current or any(each["effects"] for each in row.tests or ())):
        return None
    if earlier and earlier.read_at == row.read_at:
        return replace(earlier, is_current=current)
    model, tests = (
        _model_from(row.fit) if row.fit else None,
        map(Tested.from_stored, row.tests or ()),
    )
    return StoredModel(model, row.problem, list(tests), row.read_at, current)


def last_fitted_at(store: Store, study: Study) -> datetime | None:
    with store.connect() as connection:
        moment: datetime | None = connection.scalar(select(mixed_model.c.read_at).where(_of(study)))
    return moment


def _fit_and_store(store: Store, study: Study) -> None:
    started_s = time.process_time()
    records = read_records(store, study)
    findings = Findings(records)
    tests = [each.stored() for each in findings.tests]
    try:
        outcome = {"fit": jsonable(human.mixed_model(findings.judgments or records.judgments))}
    except human.TooLittleData as reason:
        outcome = {"problem": str(reason)}
    row = insert(mixed_model).values(
        study_id=study.id,
        revision=records.study.revision,
        n_answers=len(records.answers),
        listener_ids=heard(records),
        read_at=records.read_at,
        duration_s=time.process_time() - started_s,
        tests=tests,
        **outcome,
    )
    # The only clash is with another worker's fit of the same study, which is as good.
    with suppress(IntegrityError), store.write() as connection:
        connection.execute(delete(mixed_model).where(_of(study)))
        connection.execute(row)


def heard(records: Records) -> list[int]:
    """The included listeners who have answered anything."""
    ids: list[int] = records.included[
        records.included.isin(records.answers["listener_id"])
    ].tolist()
    return ids


def _model_from(fit: dict[str, Any]) -> human.MixedModel:
    tables: dict[str, Any] = {name: pd.DataFrame(fit[name]) for name in _TABLES}
    return human.MixedModel(**fit | tables)


def _of(study: Study) -> ColumnElement[bool]:
    return mixed_model.c.study_id == study.id
