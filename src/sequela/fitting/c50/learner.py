"""C5.0 as a learner: one run of boosting is read at every number of trials."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.branching.rows import code_rows
from sequela.fitting.c50.boosting import Voter, boost
from sequela.fitting.c50.explaining import columns_consulted, voter_text
from sequela.fitting.c50.growth import Criterion
from sequela.fitting.c50.levels import new_grouping
from sequela.fitting.c50.pruning import new_pessimism
from sequela.fitting.c50.trees import Grower
from sequela.fitting.c50.winnowing import winnow
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.form import Form
from sequela.model.forms.votes import Committee, RuleSet, SmoothedTree, share_of_confidence

MOST_SEARCHED_TRIALS = 100
SMALLEST_COMMITTEE = 3


@dataclass(frozen=True)
class C50(Learner):
    """Quinlan's C5.0, with the defaults of R's C50.

    A setting gives the number of boosting `trials`, whether trees become `rules`, and whether to `winnow`
    the columns first. A column's importance is the percentage of training rows for which it is consulted.
    """

    name = "c50"
    title = "C5.0"

    confidence: float = 0.25
    """Lower prunes more."""
    min_cases: int = 2
    global_pruning: bool = True

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [
            {"trials": int(trials), "rules": bool(rng.integers(2)), "winnow": bool(rng.integers(2))}
            for trials in rng.integers(1, MOST_SEARCHED_TRIALS + 1, count)
        ]

    def shared_work(self, setting: Setting) -> Hashable:
        # Winnowing often keeps every column, and then needs no run of its own.
        return setting["rules"]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        sample = weighed_rows(sample)
        rows, grower = code_rows(sample), self._grower(sample)
        if setting["winnow"]:
            grower = grower.changed(allowed=winnow(sample, rows, grower))
        voters, consulted = [], []
        for trial in boost(rows, grower, setting["trials"], setting["rules"]):
            voters.append(trial.voter)
            consulted.append(columns_consulted(trial, rows.x))
            if len(voters) > SMALLEST_COMMITTEE:
                consulted[0] |= consulted.pop()
        voters = _committee(voters)
        looked_at = np.any(consulted[: len(voters)], axis=0) & ~np.isnan(rows.x)
        return Fitted(_form(voters), 100 * (rows.counts @ looked_at) / rows.counts.sum())

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        committees = self._committees(weighed_rows(sample), settings)
        cast = {voter: voter.ballots(new_x) for voter in {v for voters in committees for v in voters}}

        def predict(voters: list[Voter]) -> Floats:
            if len(voters) == 1:
                return voters[0].predict(new_x)
            return share_of_confidence(np.array([cast[voter] for voter in voters]))

        return Search(np.stack([predict(voters) for voters in committees]), lambda k: _form(committees[k]))

    def describe(self, form: Form, columns: Sequence[Column]) -> str:
        texts = [
            voter_text(part, columns) for part in form.walk() if isinstance(part, SmoothedTree | RuleSet)
        ]
        if len(texts) == 1:
            return texts[0]
        return "\n\n".join(f"Trial {number}\n{text}" for number, text in enumerate(texts, 1))

    def _committees(self, sample: Sample, settings: list[Setting]) -> list[list[Voter]]:
        rows, grower = code_rows(sample), self._grower(sample)
        everything = grower.criterion.allowed
        winnowed = winnow(sample, rows, grower) if any(s["winnow"] for s in settings) else everything
        kinds = [(bool(s["rules"]), bool(s["winnow"] and not winnowed.all())) for s in settings]
        longest = {
            kind: trials for trials, kind in sorted(zip([s["trials"] for s in settings], kinds, strict=True))
        }
        runs = {}
        for (rules, narrowed), trials in longest.items():
            run = boost(rows, grower.changed(allowed=winnowed if narrowed else everything), trials, rules)
            runs[rules, narrowed] = [trial.voter for trial in run]
        return [_committee(runs[kind][: s["trials"]]) for s, kind in zip(settings, kinds, strict=True)]

    def _grower(self, sample: Sample) -> Grower:
        # From 1,000 rows to 2,000, the cost of naming a column takes over from C4.5's mean gain.
        large = float(np.clip(sample.counts.sum() / 1000 - 1, 0, 1))
        allowed = np.ones(len(sample.columns), dtype=bool)
        return Grower(
            Criterion(float(self.min_cases), allowed, 1 - large, 0.9 * large, np.inf),
            new_pessimism(self.confidence, self.min_cases),
            new_grouping(sample.codes.max(initial=0)),
            self.global_pruning,
        )


def _committee(voters: list[Voter]) -> list[Voter]:
    return voters if len(voters) >= SMALLEST_COMMITTEE else voters[:1]


def _form(voters: list[Voter]) -> Form:
    return voters[0] if len(voters) == 1 else Committee(tuple(voters))
