"""`voxage model ...`: the machines that stand beside a study's listeners."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from .options import (
    Columns,
    Encoding,
    ModelOptions,
    StudyName,
    Where,
    current_store,
    key_values,
    reading,
)
from .terminal import err, out

INTERRUPTED = 130  # the status that every other command has after Ctrl-C

commands = typer.Typer(help="Train a study's models, or import predictions.", no_args_is_help=True)

Target = Annotated[
    Literal["true", "perceived"],
    typer.Option(help="The age to learn: the corpus's, or the listeners' labels."),
]


@commands.command()
def train(
    study: StudyName,
    model: Annotated[str, typer.Option(help="The kind: see `voxage evaluate --help`.")],
    name: Annotated[str | None, typer.Option(help="By default, the kind.")] = None,
    target: Target = "true",
    option: ModelOptions = None,
    wait: Annotated[bool, typer.Option(help="Train now; otherwise leave it to a worker.")] = True,
) -> None:
    """Train a model, and let it predict the clips that listeners hear."""
    from ..jobs.queue import SILENCE
    from ..jobs.worker import see_through
    from ..services.models.runs import get_run, queue_run
    from ..services.studies import get_study
    from .run_watch import runs_in_terminal

    store = current_store()
    found = get_study(store, study)
    run = queue_run(store, found, model, name=name, target=target, options=key_values(option))
    if not wait:
        out.print(f"Model {run.name} is queued.")
        return
    if run.state == "running":
        err.print(
            f"Another process is training {run.name}. If that has been killed, this one takes "
            f"over within {SILENCE.seconds} s."
        )
    with runs_in_terminal(store, found, [run]):
        see_through(store, run.id, lambda: get_run(store, found, run.id).is_pending)
    ended = get_run(store, found, run.id)
    if ended.is_pending:
        err.print(f"Stopped. {run.name} is left to a worker, or to this command again.")
        raise typer.Exit(INTERRUPTED)
    if ended.state != "done":
        raise typer.Exit(1)  # the reason has just been shown


@commands.command("import")
def import_(
    study: StudyName,
    file: Annotated[Path, typer.Argument(help="A table of `estimate` by `speaker` or `clip`.")],
    name: Annotated[str, typer.Option(help="What to call this model.")],
    target: Target = "true",
    column: Columns = None,
    where: Where = None,
    encoding: Encoding = None,
) -> None:
    """Add anyone's predictions as one more model."""
    from ..services.models.imported import import_predictions
    from ..services.studies import get_study
    from .run_watch import show_outcome

    store = current_store()
    show_outcome(
        import_predictions(
            store, get_study(store, study), file, name, target, **reading(column, where, encoding)
        )
    )


@commands.command("list")
def list_(study: StudyName) -> None:
    """Show each model's state, and the file that `voxage predict` takes."""
    from ..services.models.runs import list_runs
    from ..services.studies import get_study

    store = current_store()
    for run in list_runs(store, get_study(store, study)):
        saved = store.files.model(run.model_file) if run.model_file else ""
        out.print(f"{run.name}  {run.state}  {run.error or saved}".rstrip())
