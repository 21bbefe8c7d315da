"""The Alembic migrations, the only way that the schema is ever made."""
