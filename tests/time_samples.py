"""Simulated follow-up whose true cumulative incidence is known."""

import numpy as np

from sequela.data.outcomes import CENSORED, COMPETING, EVENT, TimeToEvent
from tests.samples import clinic, sample_from_frame


def time_sample(rows, seed=0, horizons=(2.0, 5.0), censoring_by_age=False, step=None):
    """A sample with about 40% censoring and a strong competing risk, and each row's true incidences.

    The event's hazard rises with time and that of death is constant. Times are rounded up to any `step`.
    """
    frame, signal = clinic(rows, seed, blanks=0)
    rng, age = np.random.default_rng([seed, 2]), (frame.age.to_numpy() - 60) / 10
    event_rate = 0.06 * np.exp(0.9 * signal + 0.6 * (age > 0) * (frame.sex == "male").to_numpy())
    death_rate = 0.07 * np.exp(0.6 * age + 0.7 * (frame.site == "pharynx").to_numpy())
    censoring_rate = 0.115 * np.exp(0.8 * age * censoring_by_age)
    waits = np.empty((3, rows))
    waits[CENSORED] = rng.exponential(1 / censoring_rate)
    waits[EVENT] = rng.exponential(1 / event_rate) ** (1 / 1.3)
    waits[COMPETING] = rng.exponential(1 / death_rate)
    time = waits.min(axis=0) if step is None else np.ceil(waits.min(axis=0) / step) * step

    def incidence(horizon):
        nodes, widths = np.polynomial.legendre.leggauss(24)
        at = (nodes[:, None] + 1) * horizon / 2
        density = 1.3 * at**0.3 * event_rate * np.exp(-event_rate * at**1.3 - death_rate * at)
        return widths @ density * horizon / 2

    outcome = TimeToEvent.of(waits.argmin(axis=0), time, np.array(horizons))
    return sample_from_frame(frame, outcome), np.column_stack([incidence(horizon) for horizon in horizons])
