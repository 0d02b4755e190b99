"""What a recipe sees of the machine: seeds by name, and batches of tasks."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from sequela.core.seeds import derive_seed
from sequela.runner.checkpoints import Checkpoints
from sequela.runner.pools import InlinePool, Pool, ThreadPool, in_order, open_pool
from sequela.runner.progress import Share

S = TypeVar("S")
A = TypeVar("A")
R = TypeVar("R")

# A quicker task costs less to repeat than to store.
WORTH_STORING_SECONDS = 1.0


@dataclass(frozen=True)
class Runner:
    """Runs named tasks. `Runner()` runs them one by one in the calling thread.

    A task's seed comes from the study's seed and the task's full name, so any number of workers, a cluster
    and a resumed run give the same result. Names must therefore be unique within a scope.
    """

    study_seed: int = 1
    pool: Pool = field(default_factory=InlinePool)
    checkpoints: Checkpoints | None = None
    progress: Share = field(default_factory=Share)
    path: str = ""

    def scope(self, name: str, share: float = 0.0) -> Self:
        """A runner for one stage, which is expected to take this share of the present scope's time."""
        return replace(self, path=f"{self.path}/{name}", progress=self.progress.part(share))

    def seed(self, name: str) -> int:
        return derive_seed(self.study_seed, f"{self.path}/{name}")

    def rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng(self.seed(name))

    def map(self, function: Callable[[S, A, int], R], shared: S, tasks: Mapping[str, A]) -> dict[str, R]:
        """Call `function(shared, argument, seed)` for each task, in parallel. This completes the scope.

        The function must be importable and submit no tasks. `shared` holds the data and reaches each worker
        once. Results must be storable: arrays, plain values and `@stored` dataclasses.
        """
        names = {name: f"{self.path}/{name}" for name in tasks}
        results: dict[str, R] = self.checkpoints.recall(names) if self.checkpoints else {}
        left = {name: (argument, self.seed(name)) for name, argument in tasks.items() if name not in results}
        for name, result, seconds in self.pool.run(function, shared, left):
            results[name] = result
            if self.checkpoints and seconds > WORTH_STORING_SECONDS:
                self.checkpoints.store(names[name], result)
            self.progress.advance(1 / len(tasks))
        self.progress.finish()
        return {name: results[name] for name in tasks}

    def each(
        self, function: Callable[[Self, A], R], jobs: Mapping[str, A], *, store: bool = True
    ) -> dict[str, R]:
        """Run whole recipes side by side, so that one's batch fills the workers that another leaves idle."""

        def run(name: str) -> R:
            scope = self.scope(name, 1 / len(jobs))
            checkpoints = self.checkpoints if store else None
            done = checkpoints.recall({name: scope.path}) if checkpoints else {}
            if name not in done:
                done[name] = function(scope, jobs[name])
                if checkpoints:
                    checkpoints.store(scope.path, done[name], replacing_parts=True)
            scope.progress.finish()
            return done[name]

        if self.pool.workers == 1:
            return {name: run(name) for name in jobs}
        with ThreadPool(self.pool.workers + 1) as coordinators:
            return in_order(coordinators, run, jobs)


@contextmanager
def open_runner(
    seed: int,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoints: Checkpoints | None = None,
    progress: Share | None = None,
) -> Iterator[Runner]:
    """A runner on this many threads (by default all cores), or on a Dask cluster."""
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded before it can be limited.

    # With BLAS threads of their own, two workers are slower than one and sums vary with the core count.
    with threadpool_limits(1), open_pool(workers, scheduler) as pool:
        yield Runner(seed, pool, checkpoints, progress or Share())
