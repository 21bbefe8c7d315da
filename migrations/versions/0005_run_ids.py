"""Never give a deleted run's id to another, which a page left open would then act on."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":  # PostgreSQL never does.
        never_again = {"sqlite_autoincrement": True}
        with op.batch_alter_table("run", recreate="always", table_kwargs=never_again):
            pass
