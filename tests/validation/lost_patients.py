"""Follow-up that ends in several ways, with each patient's true risk by five years."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sequela.data.outcomes import CENSORED, COMPETING, EVENT, TimeToEvent
from sequela.data.ranking import auc
from tests.samples import sample_from_frame

HORIZON = 5.0
WAYS = ("at random", "by age", "by year", "by age and year")


@dataclass
class Lost:
    frame: pd.DataFrame
    status: np.ndarray
    time: np.ndarray
    risk: np.ndarray
    rival: np.ndarray
    """Too high for those who are lost soonest, which is the error that Kaplan–Meier weights reward."""

    def sample(self, horizons=(HORIZON,), strata=None):
        return sample_from_frame(self.frame, TimeToEvent.of(self.status, self.time, horizons, strata))

    def truth(self, rows):
        """What the measures of the true risks are expected to be in these rows, had none been censored."""
        risk, rival = self.risk[rows], self.rival[rows]
        return {
            "brier": np.mean(risk * (1 - risk)),
            "auc": auc(np.tile(risk, 2), np.repeat([1.0, 0.0], len(risk)), np.append(risk, 1 - risk)),
            "observed_expected": 1.0,
            "difference": -np.mean((risk - rival) ** 2),
        }


def lost_patients(rows, way, seed=0, noise=3):
    """Risk rises with age, stage and year. The old drop out, and the study closes in 2020 or 2022."""
    rng = np.random.default_rng([seed, rows])
    (age, stage), entry = rng.normal(size=(2, rows)), rng.uniform(0, 10, rows)
    event_rate = 0.06 * np.exp(0.7 * age + 0.5 * stage + 0.06 * (entry - 5))
    death_rate = 0.06 * np.exp(0.5 * age)
    dropout = rng.exponential(9 * np.exp(-0.8 * age))
    censoring, is_lost_soon = {
        "at random": (rng.exponential(9, rows), age > 0.5),
        "by age": (dropout, age > 0.5),
        "by year": (10 - entry, entry > 5),
        "by age and year": (np.minimum(2 * dropout, 12 - entry), entry > 7),
    }[way]
    waits = np.empty((3, rows))
    waits[CENSORED] = censoring
    waits[[EVENT, COMPETING]] = rng.exponential(1 / np.array([event_rate, death_rate]))
    risk = event_rate / (event_rate + death_rate) * -np.expm1(-HORIZON * (event_rate + death_rate))
    columns = {"age": 60 + 10 * age, "stage": stage, "year": 2010 + np.floor(entry)}
    frame = pd.DataFrame(columns | {f"noise {j}": rng.normal(size=rows) for j in range(noise)})
    rival = 0.01 + 0.9 * (risk + (1 - risk) * is_lost_soon / 2)
    return Lost(frame, waits.argmin(axis=0), waits.min(axis=0), risk, rival)
