"""The list of commands, and the one place where an error becomes a message."""

import sys

import typer

from voxage.analysis.errors import InputError

from . import serve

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


cli.command()(serve.serve)


def main() -> None:
    try:
        cli()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
