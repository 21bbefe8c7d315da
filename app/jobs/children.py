"""Child processes that cannot outlive their parent, even when it is killed outright.

A child's standard input is a pipe that only the parent holds. However the parent ends, the
pipe closes, and the child takes that as its cue to stop.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from ..settings import Settings

NICENESS = 5


class Child:
    def __init__(
        self,
        settings: "Settings",
        module: str,
        *arguments: str,
        output: int | None = None,
        errors: IO[bytes] | None = None,
    ) -> None:
        self.process = subprocess.Popen(
            # -P: a researcher's own queue.py or random.py in this folder must not be imported.
            [sys.executable, "-P", "-m", module, *arguments],
            env=os.environ | settings.as_environment(),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            # Ctrl-C then reaches the parent alone, which stops its children in order. A new
            # session would do that too, but Linux would then ignore the child's low priority.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows's way
        )

    def wait(self, timeout_s: float) -> int | None:
        """The exit status, or None if it is still running."""
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(timeout_s)
        return None

    def stop(self, patience_s: float) -> None:
        """Ask it to end; then end it, and whatever it has started."""
        if self.process.stdin:
            self.process.stdin.close()
        self.wait(patience_s)
        end_family(self.process.pid)
        if self.wait(2) is None:
            self.process.kill()
            self.process.wait()


def give_way() -> None:
    """Lower this process's priority: listeners come first when the cores are shared."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)


def process_pool(count: int, begin: Callable[[], object] = give_way) -> ProcessPoolExecutor:
    """Processes for calls that return something. Each calls `begin` first."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _join_pool, (begin,))


def _join_pool(begin: Callable[[], object]) -> None:
    # Ctrl-C reaches the whole process group, and it is the parent that decides when to stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    when_parent_dies(lambda: os._exit(0))
    begin()


def when_parent_dies(action: Callable[[], object]) -> None:
    """In a process that `multiprocessing` started. In any other, nothing is ever done."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            action()

    threading.Thread(target=watch, daemon=True).start()


def end_family(pid: int) -> None:
    """End a `Child` together with the processes that it started, such as joblib's."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            for process in [*parent.children(recursive=True), parent]:
                with suppress(psutil.Error):
                    process.terminate()
    else:
        with suppress(OSError):
            os.killpg(pid, signal.SIGTERM)


def end_within(seconds: float) -> None:
    """Once asked to stop: threads that wait on a database which hangs must not keep us alive.

    Nothing is acknowledged before its commit, so leaving them loses nothing.
    """

    def leave() -> None:
        print("Stopping without the work that is still waiting.", file=sys.stderr, flush=True)
        os._exit(0)

    timer = threading.Timer(seconds, leave)
    timer.daemon = True
    timer.start()


def when_parent_lets_go(action: Callable[[], object]) -> None:
    """In a child: do this as soon as the parent calls `stop`, or dies."""
    # On Windows, a process that starts hangs while a thread is reading the standard input that it
    # inherits (CPython issue 78961). So the thread gets a copy, which nothing inherits.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def watch() -> None:
        os.read(pipe, 1)
        action()

    threading.Thread(target=watch, daemon=True).start()
