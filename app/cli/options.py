"""Arguments that several commands take, and the store that they act on."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxage.analysis.errors import InputError

if TYPE_CHECKING:
    from ..storage import Store

CorpusSource = Annotated[
    Path,
    typer.Argument(
        metavar="CORPUS",
        help="A manifest (path,speaker,age,sex), or a Kaldi, Common Voice, VCTK or audio folder.",
    ),
]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]
Preset = Annotated[str | None, typer.Option(help="huckvale (the default), minematsu or online.")]
Config = Annotated[
    Path | None,
    typer.Option(help="A TOML protocol, laid over the preset.", exists=True, dir_okay=False),
]
ModelOptions = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="A setting of that kind of model.")
]
Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")]

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


def current_store(*, create: bool = False) -> "Store":
    """The store that VOXAGE_HOME and VOXAGE_DATABASE_URL select."""
    from ..settings import Settings
    from ..storage import open_store

    return open_store(Settings(), create=create)


def config_text(config: Path | None) -> str:
    from voxage.analysis.tables.sheets import decode_text

    return decode_text(config.read_bytes(), config.name) if config else ""


def key_values(pairs: list[str] | None) -> dict[str, str]:
    """The values of an option that is repeated as KEY=VALUE."""
    split = [pair.partition("=") for pair in pairs or []]
    for key, sign, _ in split:
        if not sign:
            raise InputError(f"{key!r} has no value: write it as {key}=VALUE.")
    return {key.strip(): value.strip() for key, _, value in split}
