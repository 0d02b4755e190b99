"""How much of a run is done."""

import threading
from collections.abc import Callable


class Share:
    """A part of the work. Progress within it, from 0 to 1, advances its parent in proportion."""

    def __init__(self, report: Callable[[float], None] | None = None) -> None:
        self._report = report
        self._done = 0.0
        self._lock = threading.Lock()

    def part(self, size: float) -> "Share":
        return Share(lambda step: self.advance(step * size))

    def advance(self, step: float) -> None:
        with self._lock:
            step = min(step, 1 - self._done)
            self._done += step
        if self._report and step > 0:
            self._report(step)

    def finish(self) -> None:
        self.advance(1.0)
