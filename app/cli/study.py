"""`voxage study ...`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import Config, Preset, StudyName, config_text, current_store
from .terminal import out, progress_bars

if TYPE_CHECKING:
    from ..services.studies import Study
    from ..storage import Store

commands = typer.Typer(help="Create, open, close and rehearse studies.", no_args_is_help=True)


@commands.command()
def create(
    name: StudyName,
    corpus: Annotated[str, typer.Option(help="An imported corpus's name.")],
    preset: Preset = None,
    config: Config = None,
    rehearsal: Annotated[
        bool, typer.Option("--rehearsal", help="Allow simulated listeners, and say so everywhere.")
    ] = False,
) -> None:
    """Make a draft study, and choose its clips."""
    from ..services.studies import create_study

    store = current_store()
    text = config_text(config)
    describe(
        store, create_study(store, name, corpus, preset=preset, config=text, rehearsal=rehearsal)
    )
    out.print(f"Open it with: voxage study open {name}")


@commands.command("open")
def open_(name: StudyName) -> None:
    """Prepare the clips, let listeners in, and queue the default models."""
    from urllib.parse import quote

    from ..services.listening import Admission, admission_to
    from ..services.studies import get_study
    from ..services.studies.launch import open_with_models

    store = current_store()
    known = get_study(store, name).notes
    with progress_bars() as progress:
        left_out = open_with_models(store, name, progress)
    opened = get_study(store, name)
    for note in [*opened.notes[len(known) :], *left_out]:
        out.print(note)
    if (admission := admission_to(store, opened)) is not Admission.OPEN:
        out.print(f"Study {name}: {admission.heading.lower()}. {admission.sentence}")
        return
    link = f"{store.settings.public_url or ''}/s/{quote(name)}"
    out.print(f"Study {name} is open. While `voxage serve` runs, listeners go to {link}")


@commands.command()
def pause(name: StudyName) -> None:
    """Ask new listeners to come back later."""
    from ..services.studies import stop_enrolment

    stop_enrolment(current_store(), name, "paused")
    out.print(f"Study {name} is paused. Listeners who have begun can finish.")


@commands.command()
def close(name: StudyName) -> None:
    """Stop enrolment."""
    from ..services.studies import stop_enrolment

    stop_enrolment(current_store(), name, "closed")
    out.print(f"Study {name} is closed. Listeners who have begun can finish.")


@commands.command()
def simulate(
    name: StudyName,
    listeners: Annotated[int, typer.Option(min=1, max=100_000, help="How many to add.")] = 36,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    effect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=LEVEL:YEARS",
            help="Make clips sound older, as in rate=slow:3.5, or by years for each unit of a "
            "number, as in f0:-0.05. Can be repeated.",
        ),
    ] = None,
) -> None:
    """Let simulated listeners take a rehearsal."""
    from voxage.analysis.simulation.listeners import SimulatedEffect

    from ..services.listening.rehearsal import simulate_listeners
    from ..services.studies import get_study

    store = current_store()
    study, planted = get_study(store, name), SimulatedEffect.parse(effect) if effect else None
    with progress_bars() as progress:
        added = simulate_listeners(store, study, listeners, seed, progress, effect=planted)
    out.print(f"{added} simulated listeners took the rehearsal {name}.")


@commands.command("list")
def list_() -> None:
    """Name the studies, newest first."""
    from ..services.studies import list_studies

    for study in list_studies(current_store()):
        out.print(f"{study.name}  {study.state}" + ("  (rehearsal)" if study.rehearsal else ""))


@commands.command()
def protocol(
    name: StudyName,
    file: Annotated[Path | None, typer.Option("--out", help="A file to write instead.")] = None,
) -> None:
    """Print a study's whole protocol as TOML, ready to edit and give to --config."""
    from voxage.analysis.tables import whole_file

    from ..services.studies import get_study

    toml = get_study(current_store(), name).protocol.to_toml()
    if file is None:
        sys.stdout.write(toml)
        return
    with whole_file(file) as scratch:
        scratch.write_text(toml, encoding="utf-8")


@commands.command()
def delete(name: StudyName) -> None:
    """Delete a draft. A study that has been opened is kept."""
    from ..services.studies import delete_draft

    delete_draft(current_store(), name)
    out.print(f"The draft {name} is deleted.")


def describe(store: "Store", study: "Study", more_notes: Sequence[str] = ()) -> None:
    from ..services.studies import scored_clips

    clips = scored_clips(store, study)
    out.print(
        f"Study {study.name} ({study.protocol.preset}, {study.state}): "
        f"{clips['speaker'].nunique()} speakers, {len(clips)} clips."
    )
    labels = []
    if study.synthetic_voices:
        labels.append("The voices are synthetic, and their ages are made up.")
    if study.rehearsal:
        labels.append("This is a rehearsal: its listeners may be simulated.")
    for note in [*labels, *study.notes, *more_notes]:
        out.print(f"- {note}")
