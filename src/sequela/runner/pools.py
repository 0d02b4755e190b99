"""Where tasks run: the calling thread, a pool of threads, or a cluster."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from sequela.core.errors import InputError

R = TypeVar("R")
Task = Callable[[Any, Any, int], Any]
Finished = tuple[str, Any, float]
"""A task's name, its result, and the seconds that it took."""


def timed(name: str, function: Task, shared: Any, argument: Any, seed: int) -> Finished:
    start = time.perf_counter()
    result = function(shared, argument, seed)
    return name, result, time.perf_counter() - start


class Pool(ABC):
    workers: int = 1

    @abstractmethod
    def run(self, function: Task, shared: Any, tasks: Mapping[str, tuple[Any, int]]) -> Iterator[Finished]:
        """Yield the tasks as they finish. Several threads may call this at once."""

    def close(self) -> None:  # noqa: B027
        """Drop the work that has not begun."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class InlinePool(Pool):
    def run(self, function: Task, shared: Any, tasks: Mapping[str, tuple[Any, int]]) -> Iterator[Finished]:
        return (timed(name, function, shared, *task) for name, task in tasks.items())


class ThreadPool(Pool):
    """Threads share the data without a copy, and the kernels release the GIL."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self.executor = ThreadPoolExecutor(workers, thread_name_prefix="sequela")

    def run(self, function: Task, shared: Any, tasks: Mapping[str, tuple[Any, int]]) -> Iterator[Finished]:
        return _as_finished(
            [self.executor.submit(timed, n, function, shared, *task) for n, task in tasks.items()]
        )

    def close(self) -> None:
        # Not waiting lets Ctrl-C answer at once; a task under way ends by itself within seconds.
        self.executor.shutdown(wait=False, cancel_futures=True)


def _as_finished(futures: Iterable[Future[R]]) -> Iterator[R]:
    pending = set(futures)
    while pending:
        # Waking regularly lets Windows deliver Ctrl-C, and notices futures that a shutdown cancelled.
        wait(pending, timeout=0.2, return_when=FIRST_COMPLETED)
        done = {future for future in pending if future.done()}
        pending -= done
        yield from (future.result() for future in done)


def in_order(pool: ThreadPool, function: Callable[[str], R], names: Iterable[str]) -> dict[str, R]:
    """Call the function for each name. The first failure is raised as soon as it happens."""
    futures = {name: pool.executor.submit(function, name) for name in names}
    for _ in _as_finished(futures.values()):
        pass
    return {name: future.result() for name, future in futures.items()}


def available_cores() -> int:
    """The cores that this process may use, which under a job scheduler are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_pool(workers: int | None, scheduler: str | None) -> Pool:
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    if scheduler:
        from sequela.runner.cluster import ClusterPool

        return ClusterPool(scheduler)
    # Even one worker is a thread of its own, so that Ctrl-C need not wait for a kernel to return.
    return ThreadPool(workers or available_cores())
