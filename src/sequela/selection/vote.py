"""The two-tier vote: selectors vote within their family, and then the families vote."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sequela.core.arrays import Bools


@dataclass(frozen=True, eq=False)
class Vote:
    """Every mask has one flag for each column."""

    ballots: dict[str, dict[str, Bools]]
    """Family → selector → the columns that it chose."""
    forced: Bools
    caps: tuple[str, ...] = ()
    """A sentence for each limit on rows or columns that applied."""

    @cached_property
    def families(self) -> dict[str, Bools]:
        return {family: two_thirds(ballots.values()) for family, ballots in self.ballots.items()}

    @cached_property
    def elected(self) -> Bools:
        return two_thirds(self.families.values())

    @cached_property
    def kept(self) -> Bools:
        """The elected and the forced columns; failing both, those that most selectors chose."""
        if (kept := self.elected | self.forced).any():
            return kept
        votes = np.sum([ballot for ballots in self.ballots.values() for ballot in ballots.values()], axis=0)
        return votes == max(votes.max(), 1)

    @property
    def notes(self) -> tuple[str, ...]:
        if self.elected.any():
            return self.caps
        instead = "the columns under always_keep" if self.forced.any() else "those that most selectors chose"
        return (*self.caps, f"No column won the two-tier vote, so only {instead} were kept.")


def two_thirds(ballots: Iterable[Bools]) -> Bools:
    marks = np.array(list(ballots))
    return 3 * marks.sum(axis=0) >= 2 * len(marks)
