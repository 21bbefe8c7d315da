"""A study's models: runs, what they predicted, and the dashboard's mixed model."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from .base import Timestamp, belongs_to, created_at, id_column, metadata

run = Table(
    "run",
    metadata,
    id_column(),
    belongs_to("study"),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("notes", JSON, nullable=False, default=list),
    Column("input_hash", Text),
    Column("versions", JSON, nullable=False, default=dict),
    Column("model_file", Text),
    created_at(),
    # Whom it learnt from and what it chose: `Outcome.details`.
    Column("details", JSON, nullable=False, server_default="{}"),
    UniqueConstraint("study_id", "name"),
    sqlite_autoincrement=True,  # A page that is left open names runs by their ids.
)

prediction = Table(
    "prediction",
    metadata,
    belongs_to("run", primary_key=True),
    Column("clip_id", Integer, ForeignKey("clip.id"), primary_key=True, index=True),
    Column("estimate", Double, nullable=False),
    Column("low", Double),
    Column("high", Double),
    Column("unfamiliar", Boolean, nullable=False, server_default=false()),
)

mixed_model = Table(
    "mixed_model",
    metadata,
    belongs_to("study", primary_key=True, autoincrement=False),
    # The study's revision and number of answers when it was read, which tell when to fit again.
    Column("revision", Integer, nullable=False),
    Column("n_answers", Integer, nullable=False),
    # Whose answers are in it. Once one of them is excluded or gone, it is never shown again.
    Column("listener_ids", JSON, nullable=False),
    Column("fit", JSON(none_as_null=True)),
    Column("problem", Text),  # why there is no fit
    Column("read_at", Timestamp, nullable=False),
    Column("duration_s", Double, nullable=False),
    Column("tests", JSON(none_as_null=True)),  # the protocol's planned tests
)
