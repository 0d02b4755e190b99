"""The observed cumulative incidence over time, in thirds of predicted risk."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.outcomes import TimeToEvent
from sequela.validation.disclosure import SMALL, bands, curve_through, is_small, round_grid, shown
from sequela.validation.estimates import estimate, wilson_interval
from sequela.validation.facts import Count, Curve, RiskGroup
from sequela.validation.observations import Observations

THIRDS = ["Lowest third", "Middle third", "Highest third"]
LABELS = {1: ["All patients"], 2: ["Lower risk", "Higher risk"], 3: THIRDS}


def risk_groups(seen: Observations, predicted: Floats) -> list[RiskGroup]:
    """There are fewer than three groups where predictions are tied."""
    assert isinstance(seen.outcome, TimeToEvent)
    time, horizon = seen.outcome.time, float(seen.outcome.horizons[-1])
    cuts = np.quantile(predicted, [1 / 3, 2 / 3])
    groups = bands(predicted, cuts, lambda group: seen.count_patients(group) >= FEWEST_SHOWN)
    ticks = round_grid(0, horizon, 6)
    grid = np.union1d(round_grid(0, horizon, 50), [horizon])
    found: list[RiskGroup] = []
    for label, group in zip(LABELS[len(groups)], groups, strict=True):
        reached = grid[grid <= np.sort(time[group])[-FEWEST_SHOWN]]
        found.append(
            {
                "label": label,
                "predicted": float(predicted[group].mean()),
                "incidence": incidence_curve(seen.across_centres().until(reached[-1]).where(group), reached),
                "times": ticks.tolist(),
                "at_risk": _falling([seen.count_rows(group & (time >= tick)) for tick in ticks]),
            }
        )
    return found


def incidence_curve(seen: Observations, grid: Floats) -> Curve:
    """Aalen–Johansen, which is the censoring-weighted share with the event by each time.

    Points are left out until none is only 1 to 4 events away from the next, or from the start.
    """
    assert isinstance(seen.outcome, TimeToEvent)
    times, points, later = [], [], None
    for time in grid[::-1]:
        by_then = seen.cases & (seen.outcome.time <= time)
        events = seen.count_patients(by_then)
        if not is_small(events) and (later is None or not is_small(later - events)):
            times.append(time)
            points.append(wilson_interval(seen.mean(by_then)) if time or events else estimate(0, 0, 0))
            later = events
    return curve_through(times[::-1], points[::-1])


def _falling(counts: list[int]) -> list[Count]:
    """A count that is only 1 to 4 below the last exact one is given as that range."""
    cells, exact = [], counts[0]
    for count in counts:
        if is_small(exact - count) and count >= FEWEST_SHOWN:
            cells.append(SMALL.left_from(exact).count)
        else:
            cells.append(shown(count))
            exact = count
    return cells
