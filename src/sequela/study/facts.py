"""Gathering what was measured into the facts of results.json."""

import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sequela.core.text import listed
from sequela.core.version import VERSION
from sequela.data.cohort import Cohort
from sequela.data.outcomes import TimeToEvent
from sequela.data.reading import Table
from sequela.reporting.facts import RESULTS_FORMAT, Design, OutcomeResults, Provenance, Purpose, Results
from sequela.study.cohorts import StudyData, read_study
from sequela.study.results import fingerprint
from sequela.study.spec import Study
from sequela.study.study_file import load_study
from sequela.validation.describe import describe_cohort
from sequela.validation.facts import Assessment


def definitions(study: Study) -> dict[str, Any]:
    """What a study says, apart from where its data lies."""
    return study.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude={"data", "sheet", "encoding"}
    )


def shareable_definitions(read: StudyData) -> dict[str, Any]:
    """What a model file keeps of its study. Exclusions of single patients mean nothing in another cohort."""
    return definitions(read.study.model_copy(update={"exclude": read.general_exclusions}))


def read_with_provenance(
    study: Any, data: Any, columns: Any = None, cells: Table | None = None
) -> tuple[StudyData, Provenance]:
    """Read a study. As recorded, it names the file that took the place of its own, or none for a frame.

    `cells` are those of `data`, if it has been read already.
    """
    if data is not None:
        is_file = isinstance(data, str | Path)
        study = load_study(study).model_copy(update={"data": str(data) if is_file else None})
        data = None if is_file else data
    read = read_study(study, data if cells is None else cells, columns)
    return read, _provenance(read)


def _provenance(read: StudyData) -> Provenance:
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {
            "sequela": VERSION,
            "python": platform.python_version(),
            **{name: version(name) for name in ("numpy", "scipy", "numba")},
        },
        "seed": read.study.seed,
        "data_name": Path(read.study.data).name if read.study.data else "a data frame",
        "data_fingerprint": read.fingerprint,
        "study_fingerprint": fingerprint(definitions(read.study)),
    }


def outcome_facts(cohort: Cohort, design: Design, assessment: Assessment) -> OutcomeResults:
    outcome = cohort.sample.outcome
    return {
        "name": cohort.name,
        "kind": outcome.kind,
        "event": cohort.event,
        "horizons": outcome.horizons.tolist() if isinstance(outcome, TimeToEvent) else [],
        "time_unit": cohort.time_unit,
        "landmark": cohort.landmark,
        "competing": list(cohort.competing),
        "cutoff": cohort.cutoff,
        "candidate_predictors": cohort.sample.names,
        "left_out": cohort.left_out,
        "warnings": list(cohort.warnings),
        "reading_notes": list(cohort.reading_notes),
        "design": design,
        "cohort": describe_cohort(cohort),
        "assessment": assessment,
    }


def results_facts(
    purpose: Purpose,
    outcomes: list[OutcomeResults],
    origin: Provenance,
    model_files: dict[str, str] | None = None,
    notes: Sequence[str] = (),
) -> Results:
    # A status column is often just called "event", while its label says what is predicted.
    names = [
        event if one["horizons"] and len(event := one["event"] or "") > 3 else one["name"] for one in outcomes
    ]
    return {
        "format": RESULTS_FORMAT,
        "purpose": purpose,
        "title": f"Predicting {listed(names, 3)}",
        "notes": list(notes),
        "model_files": model_files or {},
        "outcomes": outcomes,
        "provenance": origin,
    }
