"""What a column's header says that it is."""

import re
from functools import lru_cache

from sequela.data.limits import MOST_COLUMNS

_NUMBER = " ?(id|identifier|no|nr|num|number|idnum)"
_PATIENT = re.compile(
    rf"(patient|pat|pt|p|subject|subj|participant|person|(medical )?record|case|chart|study|nhs){_NUMBER}"
    r"|(bcr |unique )?(patient|subject|participant)( ?(id|identifier|code|barcode))?"
    r"|id|eid|mrn|seqn|usubjid|病歷號碼?|身[分份]證(字號)?|(個案)?編號"
)
_IDENTIFIER = re.compile(
    r"(.* )?(id|identifier|mrn)|id .*|record|row|index|no|#|unnamed 0|index level 0"
    rf"|(row|serial|hospital|hosp|registry|registration|accession|sample|specimen){_NUMBER}|.*(編號|序號)"
)
_ENDPOINT = r"os|pfs|dfs|rfs|dss|efs|(disease|progression|recurrence|relapse|event) free(?! interval)"
_FOLLOW_UP = re.compile(
    rf"(.* )?(follow ?up|(?<!5 )f ?u(?! dose)|futime|lenfol|{_ENDPOINT}"
    r"|(surv|survival|os) ?(time|days|months|years)"
    r"|(time|days|months|years) to (event|death|relapse|recurrence|progression|second|last)"
    r"|(追蹤|存活).*)( .*)?"
    r"|[a-z]? ?time|(time )?(in )?(days|weeks|months|years)|(overall )?survival"
)
_LATER_STATUS = re.compile(
    rf"(.* )?(({_ENDPOINT}|vital|survival|follow ?up) (status|event)|cause of death)( .*)?|存活狀態|死因"
)


def names_patient(header: str) -> bool:
    return _names(_PATIENT, header)


def names_identifier(header: str) -> bool:
    """Of a patient, or of anything else: a sample, a family, a hospital."""
    return names_patient(header) or _names(_IDENTIFIER, header)


def names_follow_up(header: str) -> bool:
    return _names(_FOLLOW_UP, header)


def names_later_status(header: str) -> bool:
    return _names(_LATER_STATUS, header)


def _names(pattern: re.Pattern[str], header: str) -> bool:
    return bool(pattern.fullmatch(_in_words(header)))


@lru_cache(maxsize=MOST_COLUMNS)
def _in_words(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower()))
