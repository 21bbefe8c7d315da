"""Who excluded or restored which listener, and why."""

from sqlalchemy import Column, Table, Text

from .base import belongs_to, created_at, id_column, metadata

decision = Table(
    "decision",
    metadata,
    id_column(),
    belongs_to("listener", index=True),
    Column("action", Text, nullable=False),  # "excluded" or "restored"
    Column("reason", Text, nullable=False),
    # A name rather than a link, so that the record outlives the account.
    Column("decided_by", Text, nullable=False),
    created_at(),
)
