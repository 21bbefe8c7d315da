"""Keeping a server: `voxage serve`, `worker`, `backup`, `restore` and `check`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import DEFAULT_HOST, DEFAULT_PORT, Host, Port, current_store
from .terminal import err, out, progress_bars

if TYPE_CHECKING:
    from ..storage.inventory import Fault


def serve(
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Web processes.")] = 1,
    worker: Annotated[bool, typer.Option(help="Also run a worker, which trains models.")] = True,
) -> None:
    """Serve every study and the admin pages."""
    from contextlib import nullcontext

    from ..jobs.worker import companion_worker
    from ..web.addresses import base_url
    from ..web.serving import listen, serve_until_stopped

    listening = listen(host, port)
    store = current_store(create=True)
    store.close()
    out.print(f"Serving at {base_url(store.settings, listening)}/ until you press Ctrl-C.")
    out.print("For a sign-in link, run: voxage user add NAME")
    with companion_worker(store.settings) if worker else nullcontext():
        serve_until_stopped(listening, workers)


def worker() -> None:
    """Train queued models and compute slow statistics, without serving."""
    import threading

    from ..jobs.worker import work

    store = current_store(create=True)
    out.print("The worker is running until you press Ctrl-C.")
    work(store, threading.Event())


def backup(file: Path) -> None:
    """Save the database, recordings and models to one file, even while serving."""
    from ..storage.backup import back_up

    store = current_store()
    _tidy_up_on_sigterm()
    with progress_bars() as progress:
        faults = back_up(store, file, progress)
    out.print(f"Saved {file} ({file.stat().st_size / 1e6:.1f} MB). It holds personal data.")
    if faults:
        err.print("It lacks the files below, unless the backup that it replaced had them.")
        err.print(_listed(faults, store.files.root))
        raise typer.Exit(1)


def restore(file: Path) -> None:
    """Load a backup into an empty data folder and database, of either engine."""
    from ..storage import backup

    store = current_store(create=True)
    _tidy_up_on_sigterm()
    with progress_bars() as progress:
        backup.restore(store, file, progress)
    out.print(f"Restored {file} into {store.files.root}.")


def check() -> None:
    """Name whatever in the data folder is missing or damaged. It changes nothing."""
    from ..storage.inventory import find_faults

    store = current_store()
    with progress_bars() as progress:
        faults = find_faults(store, progress)
    if faults:
        out.print(_listed(faults, store.files.root))
        raise typer.Exit(1)
    out.print(f"Nothing in {store.files.root} is missing or damaged.")


def _listed(faults: list["Fault"], folder: Path) -> str:
    where = f"In the data folder {folder} (VOXAGE_HOME names another):"
    repairs = dict.fromkeys(each.repair for each in faults)
    return "\n".join([where, *(each.what for each in faults), "", *repairs])


def _tidy_up_on_sigterm() -> None:
    """As on Ctrl-C, so that no copy of the database is left behind."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
