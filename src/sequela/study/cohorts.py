"""From a study and its data to a cohort for each outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.core.errors import InputError
from sequela.data.cohort import Cohort
from sequela.data.columns import Column
from sequela.data.encoding import encode
from sequela.data.mismatch import mismatches
from sequela.data.outcomes import Outcome
from sequela.data.reading.spelling import quoted
from sequela.data.sample import Sample
from sequela.study.intake.endpoint import TO_DEVELOP, TO_VALIDATE, check_events, check_patients, read_outcome
from sequela.study.intake.flow import Flow, flow_after_exclusions, general_exclusions, names_patients
from sequela.study.intake.groupings import subgroup, validation_groups
from sequela.study.intake.labels import level_of
from sequela.study.intake.patients import patient_groups
from sequela.study.intake.predictors import choose_predictors, require_predictors
from sequela.study.intake.remarks import follow_up_warnings, missing_code_warnings, reading_notes
from sequela.study.intake.source import Source
from sequela.study.spec import Exclusion, OutcomeSpec, Study
from sequela.study.study_file import load_study

_BAND_ROWS = 2048


@dataclass(frozen=True, eq=False)
class StudyData:
    study: Study
    """With defaults filled in, and `validation.test` spelled as the labels of `Cohort.by`.

    The default predictors are listed if every outcome has the same; listing them changes nothing in a run.
    """
    cohorts: list[Cohort]
    fingerprint: str
    """Of the data's contents, whatever their file format."""
    names_patients: bool
    """Whether an exclusion's label could point to a patient."""
    general_exclusions: tuple[Exclusion, ...]
    """Those that apply to another cohort too."""


@dataclass(frozen=True, eq=False)
class Assembled:
    cohort: Cohort
    test: tuple[str, ...]
    details: list[str]
    """Remarks that name rows or ids."""


def read_study(
    study: Any, data: Any = None, columns: Mapping[str, Sequence[Column]] | None = None
) -> StudyData:
    """Read `data`, or else the study's own file.

    `columns` maps each outcome to a frozen model's dictionary, which then codes the predictors; rows that the
    model would refuse are excluded and counted, and fewer patients suffice.
    """
    study = load_study(study)
    source = Source(study, data, strict=columns is None)
    made = [
        assemble(source, spec, None if columns is None else columns[spec.name]) for spec in study.outcomes
    ]
    validation = study.validation.model_copy(update={"test": made[0].test})
    chosen = {tuple(each.cohort.sample.names) for each in made}
    predictors = chosen.pop() if columns is None and len(chosen) == 1 else study.predictors
    study = study.model_copy(update={"validation": validation, "predictors": predictors})
    return StudyData(
        study,
        [each.cohort for each in made],
        source.table.fingerprint(study.id),
        any(names_patients(source, rule.column, label) for rule in study.exclude for label in rule.is_),
        general_exclusions(source),
    )


def assemble(source: Source, spec: OutcomeSpec, frozen: Sequence[Column] | None = None) -> Assembled:
    study, flow = source.study, flow_after_exclusions(source)
    minimum = TO_DEVELOP if frozen is None else TO_VALIDATE
    left_out: dict[str, str] = {}
    if frozen is None:
        outcome = read_outcome(source, spec, flow, minimum)
        check_events(spec.name, outcome, np.arange(len(outcome.observed)), minimum, None)
        predictors, columns, left_out = _new_predictors(source, spec, outcome, flow)
    else:
        encoded = encode(source.table, frozen)
        flow.exclude("a value that the model refuses", encoded.refused)
        outcome = read_outcome(source, spec, flow, minimum)
        x, columns = encoded.x[flow.kept], tuple(frozen)
        predictors = list(x.T)
        flow.warnings += mismatches(x, columns)
        for column in columns:
            flow.notes += reading_notes(source, source.read_as(column), flow.kept)

    by, test = (
        validation_groups(source, study.validation.by, flow.kept) if study.validation.by else (None, ())
    )
    groups = patient_groups(source, predictors, outcome, by, left_out, flow)
    check_patients(spec.name, int(groups.max()) + 1, flow, minimum)
    check_events(spec.name, outcome, groups, minimum, study.validation.folds if frozen is None else None)
    _remark_on_outcome(source, spec, flow)
    cohort = Cohort(
        name=spec.name,
        sample=Sample.of(_side_by_side(predictors, len(groups)), outcome, columns, groups),
        rows=np.flatnonzero(flow.kept) + 1,
        ids=list(compress(source.table.text(study.id), flow.kept.tolist())) if study.id else None,
        event=_event_label(source, spec),
        time_unit=spec.time_unit,
        landmark=spec.landmark,
        competing=spec.competing or spec.competing_dates,
        cutoff=spec.cutoff,
        thresholds=spec.thresholds or (study.thresholds if outcome.is_risk else ()),
        by=by,
        subgroups=tuple(subgroup(source, name, flow.kept) for name in dict.fromkeys(study.subgroups)),
        clinical_model=tuple(dict.fromkeys(spec.clinical_model)),
        published_score=_published_score(source, spec, flow.kept),
        excluded=flow.excluded,
        left_out=left_out,
        warnings=tuple(dict.fromkeys(flow.warnings)),
        reading_notes=(*source.table.notes, *flow.notes),
    )
    return Assembled(cohort, test, flow.details)


def _new_predictors(
    source: Source, spec: OutcomeSpec, outcome: Outcome, flow: Flow
) -> tuple[list[Floats], tuple[Column, ...], dict[str, str]]:
    choice = choose_predictors(source, spec, outcome, flow)
    require_predictors(choice, spec.name)
    reads = [source.read(name) for name in choice.predictors]
    if problems := [problem for read in reads if (problem := read.problem(flow.kept))]:
        raise InputError("\n".join(problems[:50]))
    flow.warnings += [
        f"{quoted(name)} is a predictor, but {reason}. Make sure that it is known at the time of prediction."
        for name, reason in choice.doubts.items()
    ]
    for read in reads:
        flow.notes += reading_notes(source, read, flow.kept)
        flow.warnings += missing_code_warnings(read, flow.kept)
    rows = slice(None) if flow.kept.all() else flow.kept
    predictors = [read.coded.as_predictor(read.column)[rows] for read in reads]
    return predictors, tuple(read.column for read in reads), choice.left_out


def _side_by_side(columns: list[Floats], rows: int) -> Floats:
    """Filled in bands of rows that stay in the processor's cache."""
    x = np.empty((rows, len(columns)))
    for start in range(0, rows, _BAND_ROWS):
        band = slice(start, start + _BAND_ROWS)
        for j, values in enumerate(columns):
            x[band, j] = values[band]
    return x


def _remark_on_outcome(source: Source, spec: OutcomeSpec, flow: Flow) -> None:
    reads = [source.read(spec.time, "number")] if spec.time else []
    if spec.column:
        reads.append(source.read(spec.column, "number" if spec.kind == "score" else "category"))
    for read in reads:
        flow.notes += reading_notes(source, read, flow.kept)
        flow.warnings += missing_code_warnings(read, flow.kept)
    if spec.kind == "binary":
        flow.warnings += follow_up_warnings(source, spec.name)


def _event_label(source: Source, spec: OutcomeSpec) -> str | None:
    if spec.column is None or spec.event is None:
        return spec.event or spec.event_date
    read = source.read(spec.column, "category")
    return read.column.label(level_of(read, spec.event) or 0)


def _published_score(source: Source, spec: OutcomeSpec, rows: Bools) -> Floats | None:
    if spec.published_score is None:
        return None
    is_ordered = source.declared(spec.published_score).type == "ordered"
    return source.read(spec.published_score, None if is_ordered else "number").checked(rows)[rows]
