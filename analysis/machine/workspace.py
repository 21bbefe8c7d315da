"""Where may a model keep its features, and on which machines may it compute them?"""

import importlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError

Result = TypeVar("Result")

FEWEST_JOBS_FOR_PROCESSES = 16
"""Fewer are done before a new process has imported its libraries."""

cores_for_this_job = ContextVar("cores_for_this_job", default=1)
"""More than one while jobs run one after another, for those that can split themselves up."""


@dataclass(frozen=True)
class Workspace:
    """None of these changes a result."""

    cache_folder: Path | None = None
    """Without one, features are kept in a temporary folder until Python exits."""

    dask_scheduler: str | None = None
    whisper_folder: Path | None = None
    processes: int | None = None
    """By default, one for each core, as far as half of the memory goes."""

    def run(
        self,
        function: Callable[..., Result],
        jobs: Iterable[tuple[Any, ...]],
        n_jobs: int,
        memory_mb: int = 0,
    ) -> Iterator[Result]:
        """Call the function with each job's arguments, and yield results as they come.

        Jobs are drawn only a few ahead of the workers, so memory does not grow with their number.
        `memory_mb` is what each worker needs, where that is much.
        """
        if n_jobs == 0:
            return
        from threadpoolctl import threadpool_limits

        if n_jobs < FEWEST_JOBS_FOR_PROCESSES and not self.dask_scheduler:
            alone = copy_context()
            alone.run(cores_for_this_job.set, self.processes or os.cpu_count() or 1)
            # They are too small for BLAS's threads, which on a busy machine wait for each other.
            with threadpool_limits(1):
                yield from (alone.run(function, *job) for job in jobs)
            return
        import joblib

        calls = (joblib.delayed(function)(*job) for job in jobs)
        if self.dask_scheduler:
            with _dask_client(self.dask_scheduler), joblib.parallel_config("dask"):
                yield from joblib.Parallel(-1, return_as="generator_unordered", batch_size=1)(calls)
            return
        processes = self.processes or _that_fit(joblib.cpu_count(), memory_mb)
        parallel = joblib.Parallel(processes, return_as="generator_unordered", max_nbytes=None)
        with threadpool_limits(1):
            yield from parallel(calls)


DEFAULT_WORKSPACE = Workspace()


def _that_fit(processes: int, memory_mb: int) -> int:
    """By the machine's whole memory: a count that changed would make joblib start them afresh."""
    if not memory_mb:
        return processes
    import psutil

    return max(1, min(processes, int(psutil.virtual_memory().total / 2 / 1e6 / memory_mb)))


def _dask_client(address: str) -> Any:
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise InputError(
            "A Dask scheduler is set, but Dask is not installed: pip install 'voxage[dask]'."
        ) from None
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one, or unset "
            "VOXAGE_DASK_SCHEDULER to work on this machine."
        ) from error
    try:
        client.wait_for_workers(1, timeout=60)
    except TimeoutError:
        client.close()
        raise InputError(
            f"The Dask scheduler at {address!r} has had no worker for a minute. Start one with: "
            f"dask worker {address}"
        ) from None
    return client
