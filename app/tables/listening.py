"""Listeners, the trials that they were dealt, and their answers."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from .base import Timestamp, belongs_to, created_at, id_column, metadata

listener = Table(
    "listener",
    metadata,
    id_column(),
    belongs_to("study"),
    Column("pseudonym", Text, nullable=False),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("age", Integer),
    Column("sex", Text),
    Column("answers", JSON, nullable=False),
    Column("consent_version", Text, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("participant_id", Text),
    Column("session_id", Text),
    Column("screened_out", Text),  # the reason
    Column("excluded", Text),  # the reason
    created_at(),
    Column("finished_at", Timestamp),
    UniqueConstraint("study_id", "pseudonym"),
    UniqueConstraint("study_id", "participant_id"),
)

trial = Table(
    "trial",
    metadata,
    id_column(),
    belongs_to("listener"),
    Column("position", Integer, nullable=False),
    Column("study_clip_id", Integer, ForeignKey("study_clip.id"), nullable=False),
    Column("kind", Text, nullable=False),  # "main", "practice", "repeat" or "attention"
    Column("instructed_answer", Integer),
    UniqueConstraint("listener_id", "position"),
)

judgment = Table(
    "judgment",
    metadata,
    # The trial is the key, so a retry cannot store an answer twice.
    belongs_to("trial", primary_key=True, autoincrement=False),
    belongs_to("study"),
    Column("estimate", Integer, nullable=False),
    Column("noise", Text),
    Column("plays", Integer),
    Column("listened_ms", Integer),
    Column("response_ms", Integer),
    created_at(),
    Index(None, "study_id", "created_at"),
)
