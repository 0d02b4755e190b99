"""Who was studied: the patient flow, Table 1, missing data and the sample size."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.cohort import Cohort
from sequela.data.outcomes import CENSORED, COMPETING, EVENT, Kind, TimeToEvent
from sequela.data.sample import Sample
from sequela.validation.disclosure import Bounds, bounds, breakdown, count_distinct, is_small, totals
from sequela.validation.estimates import estimate, wilson_interval
from sequela.validation.facts import (
    Characteristic,
    CohortFacts,
    Flow,
    Incidence,
    MissingData,
    OutcomeGroup,
    Share,
    Summary,
)
from sequela.validation.levels import named_levels
from sequela.validation.observations import Observations
from sequela.validation.sample_size import sample_size

MOST_CHARACTERISTICS = 200
STATUSES: dict[Kind, dict[Literal["event", "no event", "competing event", "censored"], int]] = {
    "score": {},
    "binary": {"event": EVENT, "no event": 0},
    "time": {"event": EVENT, "competing event": COMPETING, "censored": CENSORED},
}


def describe_cohort(cohort: Cohort) -> CohortFacts:
    sample, outcome = cohort.sample, cohort.sample.outcome
    groups, parts = _outcome_groups(sample)
    table = [_characteristic(sample, j, parts) for j in range(min(len(sample.columns), MOST_CHARACTERISTICS))]
    values = outcome.time if isinstance(outcome, TimeToEvent) else outcome.observed
    return {
        "flow": _flow(cohort),
        "groups": groups,
        "outcome": None if outcome.kind == "binary" else _summary(values, sample, np.isfinite(values)),
        "incidence": _incidence(cohort),
        "characteristics": [lines for lines, _ in table],
        "missing": _missing(sample, [blanks for _, blanks in table]),
        "sample_size": sample_size(cohort),
    }


def _flow(cohort: Cohort) -> Flow:
    return {
        "rows_in_file": len(cohort.sample) + sum(cohort.excluded.values()),
        "excluded": [{"reason": reason, "rows": rows} for reason, rows in cohort.excluded.items()],
        "rows": len(cohort.sample),
        "patients": count_distinct(cohort.sample.groups),
    }


def _outcome_groups(sample: Sample) -> tuple[list[OutcomeGroup], list[Bools]]:
    """The columns of Table 1, and the parts into which its counts are split."""
    observed = sample.outcome.observed
    statuses = {name: observed == code for name, code in STATUSES[sample.outcome.kind].items()}
    parts = {name: rows for name, rows in statuses.items() if rows.any()}
    sizes = [int(rows.sum()) for rows in parts.values()]
    groups: list[OutcomeGroup] = [{"name": "all", "rows": len(sample)}]
    for name, size in zip(parts, breakdown(sizes), strict=True):
        groups.append({"name": name, "rows": size.count})
    return groups, [] if any(map(is_small, sizes)) else list(parts.values())


def _characteristic(sample: Sample, column: int, parts: list[Bools]) -> tuple[Characteristic, Bounds]:
    """A column's lines, and what they tell of its blanks."""
    values, levels = np.ascontiguousarray(sample.x[:, column]), named_levels(sample, column)
    blank, everyone = np.isnan(values), np.ones(len(values), dtype=bool)
    lines = [values == value for value in levels or ()]
    rest = ~np.any([blank, *lines], axis=0)
    split = [
        breakdown([int(np.count_nonzero(line & part)) for line in (*lines, rest, blank)])
        for part in parts or [everyone]
    ]
    overall = totals(split)
    shown = list(zip([overall, *split], [everyone, *parts], strict=False))
    sizes = [int(np.count_nonzero(part)) for _, part in shown]

    def shares(line: int) -> list[Share]:
        return [cells[line].share_of(size) for (cells, _), size in zip(shown, sizes, strict=True)]

    labels = [] if levels is None else [*levels.values(), *(["(other)"] if rest.any() else [])]
    return {
        "column": sample.columns[column].name,
        "unit": sample.columns[column].unit,
        "summaries": [_summary(values, sample, part & ~blank) for _, part in shown] if levels is None else [],
        "levels": [{"label": label, "cells": shares(line)} for line, label in enumerate(labels)],
        "blank": shares(-1),
    }, overall[-1]


def _summary(column: Floats, sample: Sample, rows: Bools) -> Summary:
    """Rounded to the third digit of the standard deviation."""
    values = column[rows]
    if count_distinct(sample.groups[rows]) < 2 * FEWEST_SHOWN:
        return {"mean": None, "sd": None, "lower_quartile": None, "median": None, "upper_quartile": None}
    spread = values.std(ddof=1)
    decimals = 2 - math.floor(math.log10(spread)) if np.ptp(values) else 6
    exact = [values.mean(), spread, *np.quantile(values, [0.25, 0.5, 0.75])]
    mean, sd, lower, median, upper = (round(float(value), decimals) for value in exact)
    return {"mean": mean, "sd": sd, "lower_quartile": lower, "median": median, "upper_quartile": upper}


def _missing(sample: Sample, in_table: list[Bounds]) -> MissingData:
    """Blanks are told no more exactly than Table 1 tells them."""
    blank, rows = np.isnan(sample.x), len(sample)
    counts, incomplete = blank.sum(axis=0).tolist(), int(blank.any(axis=1).sum())
    told = in_table + [bounds(count, rows) for count in counts[len(in_table) :]]
    with_blanks = sorted(np.flatnonzero(counts).tolist(), key=lambda j: -told[j].high)
    same = (told[j] for j in with_blanks if counts[j] == incomplete)
    return {
        "complete_rows": next(same, bounds(incomplete, rows)).left_from(rows).share_of(rows),
        "blank_cells": round(sum(told[j].low + told[j].high for j in with_blanks) / 2 / (blank.size or 1), 2),
        "columns": [{"column": sample.columns[j].name, **told[j].share_of(rows)} for j in with_blanks],
    }


def _incidence(cohort: Cohort) -> list[Incidence]:
    outcome = cohort.sample.outcome
    if not isinstance(outcome, TimeToEvent):
        return []
    rows = np.arange(len(cohort.sample))
    plain = replace(outcome, censoring_strata=np.zeros_like(rows))
    everyone = replace(Observations.of(cohort, rows, np.zeros_like(rows)), outcome=plain).across_centres()
    found: list[Incidence] = []
    for horizon in outcome.horizons.tolist():
        seen = everyone.until(horizon).where(rows >= 0)
        is_known = seen.status in ("estimated", "no events")
        found.append(
            {"horizon": horizon, "risk": wilson_interval(seen.mean(seen.y)) if is_known else estimate()}
        )
    return found
