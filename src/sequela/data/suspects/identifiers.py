"""Columns that name a row rather than describe a patient, and columns that count follow-up."""

import math
import re

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.data.reading.table import Table

IDENTIFIER = "it looks like an identifier or a row number"
FREE_TEXT = "it looks like an identifier or free text: most of its labels are rare"
FOLLOW_UP = "it looks like a length of follow-up, or a status at its end"

_FEWEST_VALUES = 20
_PERSON = "patient|pat|pt|p|subject|subj|participant|person|record|case|chart|study|row|serial"
_NAMES_PATIENT = re.compile(
    rf"(({_PERSON}) ?(id|identifier|no|nr|num|number|idnum)|id|mrn|seqn|usubjid)|病歷號碼?|編號"
)
_NAMES_THING = re.compile(
    r"(.* )?(id|identifier|mrn)|id .*|patient|subject|participant|record|row|index|no|#"
)
_NAMES_FOLLOW_UP = re.compile(
    r"(.* )?(follow ?up|(?<!5 )f ?u(?! dose)|futime|lenfol|surv(ival)? ?(time|days|months|years)"
    r"|os|pfs|dfs|rfs|dss|efs"
    r"|(time|days|months|years) to (event|death|relapse|recurrence|progression|second|last)"
    r"|追蹤.*)( .*)?"
    r"|[a-z]? ?time|(time )?(in )?(days|weeks|months|years)|(overall )?survival"
)
_NAMES_LATER_STATUS = re.compile(r"(os|pfs|dfs|rfs|dss|efs|vital|survival|follow ?up) (status|event)")


def names_later_status(name: str) -> bool:
    return bool(_NAMES_LATER_STATUS.fullmatch(_words(name)))


def id_column(table: Table) -> str | None:
    """The first column that is headed as a patient's id and has the many values of one."""
    named = (name for name in table.names if _NAMES_PATIENT.fullmatch(_words(name)))
    return next((name for name in named if len(table.cells(name).distinct.values) >= _FEWEST_VALUES), None)


def is_follow_up_name(name: str) -> bool:
    return bool(_NAMES_FOLLOW_UP.fullmatch(_words(name)))


def identifier_reason(column: Column, values: Floats) -> str | None:
    """Why the column cannot describe patients, whatever the outcome; it holds for repeated rows too."""
    known = values[~np.isnan(values)]
    if column.type == "number" and (known != np.rint(known)).any():
        return None
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) < _FEWEST_VALUES or column.declared_levels:
        return None
    patients, words = len(known) / counts.min(), _words(column.name)
    if _NAMES_PATIENT.fullmatch(words) or (_NAMES_THING.fullmatch(words) and 3 * len(distinct) > patients):
        return IDENTIFIER
    if column.type == "category":
        return FREE_TEXT if 2 * counts[counts < 5].sum() > len(known) else None
    steps = np.diff(known)
    moves = steps[steps != 0]
    counts_rows = np.mean(moves == 1) > 0.8 and len(moves) > 0.7 * patients
    is_in_order = len(distinct) > 0.9 * patients and max(np.mean(moves > 0), np.mean(moves < 0)) > 0.95
    return IDENTIFIER if counts_rows or is_in_order or _never_repeats(distinct, patients) else None


def _never_repeats(distinct: Floats, patients: float) -> bool:
    """Measurements that are whole numbers in so narrow a range would coincide far more often."""
    slots = float(distinct[-1]) - float(distinct[0]) + 1
    expected = patients + slots * math.expm1(-patients / slots)
    return expected >= 10 and patients - len(distinct) <= expected / 5


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
