"""Whether there were enough patients: Riley's minimum to develop a model, a rule of thumb to test one."""

from sequela.core.text import counted
from sequela.reporting.document import Answer, Blocks, Paragraph, Table, row
from sequela.reporting.numbers import count_cell, count_text, number
from sequela.reporting.view import View
from sequela.validation.facts import Performance

EVENTS_TO_TEST = 100


def is_large_enough(view: View) -> bool | None:
    """None where no minimum applies."""
    size = view.outcome["cohort"]["sample_size"]
    if view.is_development:
        return None if size["needed"] is None else size["enough"]
    return _has_events_to_test(view.main) if view.is_risk else None


def _has_events_to_test(at: Performance) -> bool:
    events, rows = at["events"], at["rows"]
    # A count is text only when it, or its complement, is under five.
    return isinstance(events, int) and isinstance(rows, int) and min(events, rows - events) >= EVENTS_TO_TEST


def sample_answer(view: View) -> Answer:
    enough = is_large_enough(view)
    basis = "" if view.is_development else ", by a rule of thumb"
    text = {True: f"Yes{basis}. ", False: f"No{basis}. ", None: ""}[enough] + size_statement(view)
    if view.is_development and enough:
        text += " That minimum is for a regression; a stack may need more."
    elif view.is_development and enough is False:
        text += " Expect another sample of this size to give a different model."
    is_split = view.outcome["design"]["method"] in ("test share", "by with test")
    if is_thin := is_split and view.is_risk and not _has_events_to_test(view.main):
        text += f" The held-out part was small. {_events_statement(view)}"
    return Answer(
        "Was the sample large enough?", [text], "warning" if enough is False or is_thin else "plain"
    )


def size_statement(view: View) -> str:
    size = view.outcome["cohort"]["sample_size"]
    if view.is_development and size["needed"] is not None:
        return (
            f"There were {counted(size['patients'], 'patient')}, and Riley's criteria ask for at least "
            f"{size['needed']:,} to fit {counted(size['parameters'], 'candidate parameter')}."
        )
    if view.is_risk and not view.is_development:
        return _events_statement(view)
    return f"There were {counted(size['patients'], 'patient')}. Judge that by the width of the intervals."


def _events_statement(view: View) -> str:
    at = view.main
    return (
        f"Of {count_text(at['rows'])} rows, {count_text(at['events'])} had the "
        f"event{view.by(at['horizon'])}. A rule of thumb for testing a model asks for at least "
        f"{EVENTS_TO_TEST} with it and as many without."
    )


def sample_size(view: View) -> Blocks:
    size = view.outcome["cohort"]["sample_size"]
    yield Paragraph(size_statement(view))
    if not view.is_development or not size["criteria"]:
        return
    rows = [
        row(one["aim"], count_cell(one["patients"]), "Yes" if size["patients"] >= one["patients"] else "No")
        for one in size["criteria"]
    ]
    note = f"{size['assumption']} The minimum is for a regression; a stack needs at least as many."
    if size["events_per_parameter"] is not None:
        note += f" There were {number(size['events_per_parameter'], 1)} events for each parameter."
    yield Table("sample-size", "Riley's minimum sample size", ["Aim", "Patients needed", "Met"], rows, note)
