"""Worker processes, which start on demand and exit when idle, so that heavy work never stalls ingest."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import ParamSpec, TypeVar

from rigline.errors import RiglineError
from rigline.processes import worker_pool

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_IDLE_SECONDS = 30


class WorkerDiedError(RiglineError):
    """A worker process ended in the midst of its work."""


class Workers:
    """A pool of up to `count` processes. If it is `retiring`, they exit after 30 idle seconds."""

    def __init__(self, count: int, *, retiring: bool = True) -> None:
        self._count, self._retiring = count, retiring
        self._pool: ProcessPoolExecutor | None = None
        self._busy = 0
        self._retirement: asyncio.TimerHandle | None = None

    async def run(
        self, work: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        """Run a function in a worker and return its result. It and its arguments must be picklable."""
        if self._retirement:
            self._retirement.cancel()
        pool = self._pool = self._pool or worker_pool(self._count)
        loop = asyncio.get_running_loop()
        self._busy += 1
        try:
            return await loop.run_in_executor(pool, partial(work, *args, **kwargs))
        except BrokenProcessPool as error:
            if pool is self._pool:
                self.close()
            raise WorkerDiedError("The worker process died, perhaps for lack of memory.") from error
        finally:
            self._busy -= 1
            if self._retiring and not self._busy and self._pool:
                self._retirement = loop.call_later(_IDLE_SECONDS, self.close)

    def close(self) -> None:
        """Stop at once. Workers write nothing, so what they were doing is simply done again."""
        if self._retirement:
            self._retirement.cancel()
        if self._pool:
            # `terminate_workers` only comes with Python 3.14.
            for process in list((self._pool._processes or {}).values()):
                process.terminate()
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None


class Threads(Workers):
    """Does a pool's work in this process, for a command with too little of it to repay starting workers."""

    async def run(
        self, work: Callable[_Arguments, _Result], *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        return await asyncio.to_thread(work, *args, **kwargs)
