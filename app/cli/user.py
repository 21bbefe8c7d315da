"""`voxage user ...`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from .options import current_store
from .terminal import err, out

if TYPE_CHECKING:
    from ..storage import Store

commands = typer.Typer(help="Add and remove the people who may sign in.", no_args_is_help=True)
UserName = Annotated[str, typer.Argument(help="One word, or an e-mail address.")]


class Role(StrEnum):
    admin = "admin"
    researcher = "researcher"


@commands.command()
def add(
    name: UserName,
    role: Annotated[Role, typer.Option(help="Researchers only view and export.")] = Role.admin,
) -> None:
    """Add a user, and print a link that signs them in once."""
    from ..services.accounts import add_user

    store = current_store(create=True)
    user = add_user(store, name, role.value)
    out.print(f"Added {user.name} ({user.role}).")
    _print_link(store, user.name)


@commands.command()
def link(name: UserName) -> None:
    """Print a new sign-in link, as for a forgotten password."""
    _print_link(current_store(), name)


@commands.command("list")
def list_() -> None:
    """Name the users and their roles."""
    from ..services.accounts import list_users

    for user in list_users(current_store()):
        out.print(f"{user.name}  {user.role}" + ("" if user.has_password else "  (no password)"))


@commands.command()
def remove(name: UserName) -> None:
    """Remove a user, with their sessions and API tokens."""
    from ..services.accounts import remove_user

    remove_user(current_store(), name)
    out.print(f"Removed {name}.")


def _print_link(store: "Store", name: str) -> None:
    from ..services.accounts import LIFETIMES, invitation_link

    path = invitation_link(store, name)
    out.print(f"This link signs them in once, within {LIFETIMES['link'].days} days:")
    out.print(f"{store.settings.public_url or 'http://127.0.0.1:8000'}{path}")
    if not store.settings.public_url:
        err.print("If the server is at another address, change the start or set VOXAGE_PUBLIC_URL.")
