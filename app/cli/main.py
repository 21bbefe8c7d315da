"""The list of commands, and the one place where an error becomes a message."""

import gc
import io
import sys

import typer

from voxage.analysis.errors import InputError

from . import analyze, corpus, evaluate, export, model, predict, server, start, study, user

cli = typer.Typer(
    name="voxage",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@cli.callback()
def voxage() -> None:
    """How old does this voice sound? Listening tests, labels, and humans against machines."""


cli.command()(start.demo)
cli.command()(start.start)
cli.command()(server.serve)
cli.command()(server.worker)
cli.add_typer(corpus.commands, name="corpus")
cli.add_typer(study.commands, name="study")
cli.add_typer(model.commands, name="model")
cli.add_typer(user.commands, name="user")
cli.command()(export.export)
cli.command()(export.report)
cli.command()(evaluate.evaluate)
cli.command()(predict.predict)
cli.command()(analyze.analyze)
cli.command()(server.backup)
cli.command()(server.restore)
cli.command()(server.check)


def main() -> None:
    _write_any_language()
    gc.set_threshold(50_000)  # Importing pandas and SciPy makes many objects and no garbage.
    try:
        cli()
    except Exception as error:
        if message := _explain(error):
            sys.exit(f"Error: {message}")
        raise
    finally:
        gc.freeze()  # or Python's exit would walk every one of them


def _write_any_language() -> None:
    """Windows gives files and pipes a code page, which may have no room for a name or a text."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _explain(error: Exception) -> str | None:
    """A message for what the user can mend. Anything else is our fault, and keeps its traceback."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)

    from pydantic import ValidationError
    from sqlalchemy.exc import DatabaseError

    from ..storage.engines import explain_failure

    if isinstance(error, DatabaseError):
        return explain_failure(error)
    if isinstance(error, ValidationError) and error.title == "Settings":
        problem = error.errors()[0]
        return f"VOXAGE_{str(problem['loc'][0]).upper()} cannot be used: {problem['msg']}."
    return None
