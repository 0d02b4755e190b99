"""The benchmark cohorts, as a folder's `cohorts.json` describes them."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class BenchmarkCohort:
    name: str
    path: Path
    facts: dict
    frame: pd.DataFrame
    predictors: pd.DataFrame


def read_cohorts(folder, task=None, names=None):
    """Yield the cohorts of one task ("binary", "continuous" or "survival"), or those named."""
    for facts in json.loads((Path(folder) / "cohorts.json").read_text(encoding="utf-8")):
        if task not in (None, facts["task"]) or (names and facts["name"] not in names):
            continue
        path = Path(folder) / facts["file"]
        text = dict.fromkeys(facts["coded_categories"], "str")
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=text)
        others = [
            facts["id"],
            facts.get("time"),
            facts.get("event"),
            *facts.get("outcomes", []),
            *facts["drop"],
        ]
        yield BenchmarkCohort(facts["name"], path, facts, frame, frame.drop(columns=[c for c in others if c]))
