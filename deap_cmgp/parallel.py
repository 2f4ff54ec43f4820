"""Processes or a Dask cluster behind `toolbox.map`."""

import importlib.util
import multiprocessing
import os
import pickle
import random
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from numbers import Integral
from typing import Any, Self

import cloudpickle
from joblib import cpu_count
from threadpoolctl import threadpool_limits

__all__ = ["Pool"]

_KILLED = "a worker process was killed or ran out of memory"
_UNGUARDED = (
    "the worker processes could not start. Each imports the main script, so it must be a file "
    'that keeps its work under `if __name__ == "__main__":`'
)


class Pool:
    """Workers that last for a `with` block, however it ends.

    >>> with Pool(2) as pool:
    ...     pool.map(abs, [-1, -2, -3])
    [1, 2, 3]

    Workers start on the first call that has more than one item, so small jobs never pay for them.
    A worker's exception is raised here, and a worker that dies raises `ChildProcessError`.

    Args:
        n_jobs: The number of processes. 1 or None works in this one, and -1 uses every core
            that this process may use.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        start_method: `"fork"`, `"forkserver"` or `"spawn"`; None is the platform's own.
    """

    def __init__(
        self,
        n_jobs: int | None = 1,
        *,
        scheduler: str | None = None,
        start_method: str | None = None,
    ) -> None:
        n_jobs = 1 if n_jobs is None else n_jobs
        if not isinstance(n_jobs, Integral) or not n_jobs:
            raise ValueError(f"n_jobs must be a number of processes, or -1 for all, got {n_jobs!r}")
        self.n_jobs: int = int(n_jobs) if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)
        self._context: Any = multiprocessing.get_context(start_method)
        self._executor: ProcessPoolExecutor | None = None
        self._workers: set[Any] = set()
        self._started: Any = None  # Shared with the workers, which set it once they are running.
        self._client: Any = None if scheduler is None else _connect(scheduler)
        if self._client is not None:
            self.n_jobs = max(2, sum(self._client.nthreads().values()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._client is not None:
            self._client.close()
        if self._executor is not None:
            if exception[0] is not None:
                for worker in self._workers:
                    worker.kill()
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """Return `function` of each item. One message a worker: it suits `toolbox.map`.

        Args:
            function: Takes one item. It may be a lambda or a closure.
            items: What to call it on.
        """
        items = list(items)
        n = min(self.n_jobs, len(items))
        shares, results = [items[i::n] for i in range(n)], list(items)
        for i, done in enumerate(self.imap(lambda share: list(map(function, share)), shares)):
            results[i::n] = done
        return results

    def imap(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Yield `function` of each item, in order, sending one at a time. It suits long tasks.

        Args:
            function: Takes one item. It may be a lambda or a closure.
            items: What to call it on.
        """
        items = list(items)
        if self.n_jobs == 1 or len(items) < 2:
            yield from map(function, items)
            return
        tasks = (cloudpickle.dumps((function, item)) for item in items)
        futures = deque[Future[bytes]]()
        try:
            while True:
                # A task holds its own copy of the data, so only a few are made ahead.
                running = [future for future in futures if not future.done()]
                futures.extend(map(self._submit, islice(tasks, 2 * self.n_jobs - len(running))))
                if not futures:
                    return
                if not futures[0].done():
                    wait([f for f in futures if not f.done()], return_when=FIRST_COMPLETED)
                for future in futures:  # Another task's failure does not wait for the first.
                    if future.done():
                        future.result()
                while futures and futures[0].done():
                    yield pickle.loads(futures.popleft().result())
        except BrokenProcessPool:
            imports_main = self._context.get_start_method() != "fork"
            unguarded = imports_main and not self._started.value
            raise ChildProcessError(_UNGUARDED if unguarded else _KILLED) from None

    def _submit(self, task: bytes) -> Any:
        if self._client is not None:
            return self._client.get_executor(pure=False).submit(_perform, task)
        if self._executor is None:
            if _is_worker_starting():
                raise SystemExit(1)  # The script has no guard, which the parent reports.
            self._started = self._context.RawValue("b")
            self._executor = ProcessPoolExecutor(
                self.n_jobs, self._context, _start_worker, (self._started,)
            )
        before = set(multiprocessing.active_children())
        future = self._executor.submit(_perform, task)
        self._workers |= set(multiprocessing.active_children()) - before
        return future


def _is_worker_starting() -> bool:
    """Say whether this is a new worker that is still importing the main script."""
    main = sys.modules["__mp_main__"]
    return main.__name__ == "__mp_main__" and multiprocessing.parent_process() is None


def _connect(scheduler: str) -> Any:
    try:
        from dask.distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install this package's 'dask' extra") from None
    _give_dask_its_own_generator()
    return Client(scheduler, timeout=10, set_as_default=False)


def _give_dask_its_own_generator() -> None:
    """Its threads draw from `random` at any time, even between calls, which would spoil a seed."""
    spec: Any = random.__spec__
    spec.loader.exec_module(twin := importlib.util.module_from_spec(spec))
    for name, module in list(sys.modules.items()):
        if name.startswith(("dask.", "distributed.")) and vars(module).get("random") is random:
            vars(module)["random"] = twin


def _perform(task: bytes) -> bytes:
    function, item = pickle.loads(task)
    return cloudpickle.dumps(function(item))


def _start_worker(started: Any) -> None:
    started.value = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report.
    threadpool_limits(1)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
