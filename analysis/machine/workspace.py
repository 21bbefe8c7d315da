"""Where may a model keep its features, and on which machines may it compute them?"""

import importlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError

Result = TypeVar("Result")

FEWEST_JOBS_FOR_PROCESSES = 16
"""Fewer are done before a new process has imported its libraries."""


@dataclass(frozen=True)
class Workspace:
    """None of these changes a result."""

    cache_folder: Path | None = None
    """Without one, features are kept in a temporary folder until Python exits."""

    dask_scheduler: str | None = None
    whisper_folder: Path | None = None
    processes: int | None = None
    """By default, one for each core."""

    def run(
        self, function: Callable[..., Result], jobs: Iterable[tuple[Any, ...]], n_jobs: int
    ) -> Iterator[Result]:
        """Call the function with each job's arguments, and yield results as they come.

        Jobs are drawn only a few ahead of the workers, so memory does not grow with their number.
        """
        if n_jobs == 0:
            return
        import joblib
        from threadpoolctl import threadpool_limits

        calls = (joblib.delayed(function)(*job) for job in jobs)
        if self.dask_scheduler:
            with _dask_client(self.dask_scheduler), joblib.parallel_config("dask"):
                yield from joblib.Parallel(-1, return_as="generator_unordered", batch_size=1)(calls)
            return
        processes = 1 if n_jobs < FEWEST_JOBS_FOR_PROCESSES else self.processes or -1
        parallel = joblib.Parallel(processes, return_as="generator_unordered", max_nbytes=None)
        # Jobs are too small to gain from threads, which on a busy machine only wait for each other.
        with threadpool_limits(1):
            yield from parallel(calls)


DEFAULT_WORKSPACE = Workspace()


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
