"""What every command shares: the two consoles and a progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console

from voxage.analysis.progress import Progress

if TYPE_CHECKING:
    from rich.progress import TaskID

# Users' text must stay text, and a link must stay on one line to be copied.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show a bar for the current step on standard error; in a log, one line for each step."""
    from rich import progress as rich

    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
        disable=not err.is_terminal,
    )
    tasks: dict[str, TaskID] = {}

    def report(step: str, done: int, total: int) -> None:
        if step not in tasks:
            for earlier in tasks.values():
                bars.update(earlier, visible=False)
            tasks[step] = bars.add_task(step, total=total)
            if not err.is_terminal:
                err.print(f"{step} ({total})" if total > 1 else step)
        bars.update(tasks[step], completed=done, total=total, visible=done < total)

    with bars:
        yield report
