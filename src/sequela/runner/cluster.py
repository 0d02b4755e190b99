"""Running tasks on a Dask cluster."""

import threading
import warnings
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any

from threadpoolctl import threadpool_limits

from sequela.core.errors import InputError
from sequela.core.version import VERSION
from sequela.runner.pools import Finished, Pool, Task, timed

try:
    import distributed
except ImportError as error:
    raise InputError("--scheduler needs Dask. Install Sequela with its 'dask' extra.") from error

CONNECT_SECONDS = 10
WAIT_FOR_WORKER_SECONDS = 600


class ClusterPool(Pool):
    """Shared data reaches each worker once. The scheduler keeps a copy, so losing a worker loses nothing."""

    def __init__(self, address: str) -> None:
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at '{address}'. Check the address (such as tcp://127.0.0.1:8786) "
                "and that the scheduler is running, or leave out --scheduler to use this computer."
            ) from error
        try:
            self.client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_SECONDS)
            self.client.register_plugin(_WorkerSetup(VERSION))
        except Exception as error:
            self.client.close()
            raise InputError(
                f"The cluster at '{address}' needs at least one worker, each with Sequela {VERSION}: {error}"
            ) from error
        self.workers = max(sum(self.client.nthreads().values()), 2)
        self._sent: OrderedDict[int, tuple[Any, distributed.Future]] = OrderedDict()
        self._lock = threading.Lock()
        # Between batches, Dask's memory manager would drop the workers' copies, to be sent again.
        self._paused_memory_manager = self.client.amm.running()
        self.client.amm.stop()
        warnings.filterwarnings("ignore", "Sending large graph")

    def run(self, function: Task, shared: Any, tasks: Mapping[str, tuple[Any, int]]) -> Iterator[Finished]:
        parts = shared if type(shared) is tuple else (shared,)
        sent = [self._send(part) for part in parts] if tasks else []
        futures = [
            self.client.submit(_run, _Sealed((name, function, parts is shared, *task)), *sent, pure=False)
            for name, task in tasks.items()
        ]
        for future in distributed.as_completed(futures, loop=self.client.loop):
            yield future.result()

    def _send(self, part: Any) -> distributed.Future:
        with self._lock:
            if id(part) not in self._sent:
                # Holding the object keeps its id from being reused while it is remembered.
                self._sent[id(part)] = part, self.client.submit(_itself, _Sealed(part), pure=False)
            self._sent.move_to_end(id(part))
            if len(self._sent) > 4 * (self.workers + 1):
                self._sent.popitem(last=False)
            return self._sent[id(part)][1]

    def close(self) -> None:
        if self._paused_memory_manager and self.client.status == "running":
            self.client.amm.start()
        self.client.close()


class _Sealed:
    """Keeps Dask from looking inside lists, tuples and dataclasses for tasks of its own."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _itself(part: _Sealed) -> _Sealed:
    return part


def _run(task: _Sealed, *parts: _Sealed) -> Finished:
    name, function, is_tuple, argument, seed = task.value
    shared = tuple(part.value for part in parts)
    return timed(name, function, shared if is_tuple else shared[0], argument, seed)


class _WorkerSetup(distributed.WorkerPlugin):
    name = "sequela"

    def __init__(self, version: str) -> None:
        self.version = version

    def setup(self, worker: Any) -> None:
        import scipy.linalg  # noqa: F401  Its BLAS must be loaded before it can be limited.

        if self.version != VERSION:
            raise RuntimeError(f"a worker has {VERSION}")
        threadpool_limits(1)
