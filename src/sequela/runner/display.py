"""Showing a run's progress on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from sequela.core.text import in_words
from sequela.runner.progress import Share

SECONDS_BETWEEN_LOG_LINES = 20


@contextmanager
def show_progress(label: str, expected_seconds: float) -> Iterator[Share]:
    """A bar with the time left; in a log file, a line now and then."""
    console = Console(stderr=True)
    columns = (
        TextColumn(label),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[left]}"),
    )
    start = last_line = time.monotonic()
    live = console.is_terminal or console.is_jupyter
    with Progress(*columns, console=console, transient=True, disable=not live, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1, left=f"{in_words(expected_seconds)} left")

        def advance(step: float) -> None:
            nonlocal last_line
            now, done = time.monotonic(), min(bar.tasks[0].completed + step, 1.0)
            left = f"{in_words(_seconds_left(done, now - start, expected_seconds))} left"
            bar.update(task, advance=step, left=left)
            if not live and now - last_line > SECONDS_BETWEEN_LOG_LINES:
                last_line = now
                print(f"{label}: {done:.0%}, {left}", file=sys.stderr, flush=True)

        yield Share(advance)


def _seconds_left(done: float, elapsed: float, expected: float) -> float:
    # The pace so far says little until a good part is done, so it takes over from the estimate gradually.
    trust = min(5 * done, 1.0)
    return (1 - done) * (trust * elapsed / done + (1 - trust) * expected)
