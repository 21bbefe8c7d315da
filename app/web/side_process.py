"""Compute in another process, so that statistics never hold the lock that listeners' requests need.

Python runs one thread at a time. A refresh of a few tenths of a second, done in a thread of the
web process, would make every answer that arrives meanwhile wait its turn many times over.
"""

import asyncio
import gc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any, TypeVar, TypeVarTuple

from ..jobs.children import give_way, process_pool
from ..settings import Settings
from ..storage import Store

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

# When nobody has asked for this long, its memory goes, and with it every answer that it held.
IDLE_S = 600


class SideProcess:
    """One process, started when first needed, that does one job at a time and keeps its caches."""

    def __init__(self, settings: Settings, idle_s: float = IDLE_S) -> None:
        self._settings = settings
        self._idle_s = idle_s
        self._pool: ProcessPoolExecutor | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def run(
        self, job: Callable[[Store, *Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """`job(store, *arguments)`. Jobs only read, so one whose process died is safe to repeat."""
        try:
            return await self._submit(job, arguments)
        except BrokenProcessPool:
            return await self._submit(job, arguments)

    def close(self, *, wait: bool = True) -> None:
        """End the process once it has done the jobs in hand."""
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(wait)

    async def _submit(self, job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        pool = self._pool = self._pool or process_pool(1, _begin)
        if self._idle:
            self._idle.cancel()
        self._idle = asyncio.get_running_loop().call_later(
            self._idle_s, lambda: self.close(wait=False)
        )
        try:
            return await asyncio.wrap_future(pool.submit(_do, self._settings, job, arguments))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = None
            raise


def _begin() -> None:
    import pandas as pd
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    # A refresh handles many small tables, on which Arrow's strings cost a quarter more time.
    pd.set_option("mode.string_storage", "python")
    give_way()


@cache
def _store(settings: Settings) -> Store:
    gc.freeze()  # The first job has loaded the libraries, which no refresh should stop to walk.
    return Store(settings)


def _do(settings: Settings, job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    return job(_store(settings), *arguments)
