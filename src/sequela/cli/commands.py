"""Each command: call the public function of that name, and print what it found."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sequela
from sequela.cli.arguments import OUTCOME_FLAGS
from sequela.core.errors import InputError
from sequela.core.text import harmless


def say(message: str) -> None:
    print(_harmless_lines(message), file=sys.stderr)


def _harmless_lines(text: str) -> str:
    """A message may quote a cell, whose control characters must not reach the terminal."""
    return "\n".join(harmless(line) for line in text.split("\n"))


def _pick(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def _draft_options(options: Namespace) -> dict[str, Any]:
    return _pick(options, "outcome", "recipe", "id", "sheet", "encoding", *OUTCOME_FLAGS)


def _show(results: object, folder: Path) -> None:
    print(results)
    say(f"\nReport: {folder / 'report.html'}")


def demo(options: Namespace) -> None:
    out = options.out or Path(f"demo-{options.name}")
    _show(sequela.demo(options.name, out=out, **_pick(options, "workers", "overwrite")), out)


def init(options: Namespace) -> None:
    path = sequela.init(options.data, **_draft_options(options), **_pick(options, "out", "overwrite"))
    say(f"Drafted {path}. Read it, then: sequela check {path}")


def check(options: Namespace) -> int:
    checked = sequela.check(options.study)
    print(json.dumps(checked.facts, indent=1) if options.json else _harmless_lines(checked.text()))
    # On a terminal the text has shown them already.
    for problem in checked.problems if options.json or not sys.stdout.isatty() else ():
        say(f"Error: {problem}")
    return 2 if checked.problems else 0


def run(options: Namespace) -> None:
    from sequela.study.init import drafted_study

    draft, study = _draft_options(options), options.study
    if (study.suffix.lower() == ".toml") == bool(draft) or (draft and not options.outcome):
        raise InputError(
            "Give either a study file (.toml) alone, or a data file with --outcome COL and its other flags."
        )
    study = drafted_study(study, **draft) if draft else study
    _show(sequela.run(study, **_pick(options, "out", "workers", "scheduler", "overwrite")), options.out)


def predict(options: Namespace) -> None:
    from sequela.study.predict import write_predictions

    flags = _pick(options, "explain", "sheet", "encoding", "overwrite")
    for warning in write_predictions(options.model, options.data, options.out or sys.stdout.buffer, **flags):
        say(warning)


def report(options: Namespace) -> None:
    say(f"Report: {sequela.report(options.folder)}")


def validate(options: Namespace) -> None:
    flags = _pick(options, "by", "sheet", "encoding", "out", "overwrite")
    _show(sequela.validate(options.model, options.data, **flags), options.out)


def update(options: Namespace) -> None:
    flags = _pick(options, "by", "sheet", "encoding", "out", "report", "overwrite")
    results = sequela.update(options.model, options.data, **flags)
    print(results)
    say(f"\nUpdated model: {options.out}")
    if results.model.keeps_rows:
        say("Like the original, it holds patients' rows. Keep it as you keep the data.")


def evaluate(options: Namespace) -> None:
    names = (
        "prediction",
        "outcome",
        "compare",
        "thresholds",
        "by",
        "id",
        "sheet",
        "encoding",
        "out",
        "overwrite",
    )
    _show(sequela.evaluate(options.data, **_pick(options, *names, *OUTCOME_FLAGS)), options.out)


def export(options: Namespace) -> None:
    folder = sequela.export(options.model, **_pick(options, "out", "overwrite", "include_patient_rows"))
    say(f"Exported to {folder}")


def serve(options: Namespace) -> None:
    sequela.serve(options.model, port=options.port)


COMMANDS: dict[str, Callable[[Namespace], int | None]] = {
    command.__name__: command
    for command in (demo, init, check, run, predict, report, validate, update, evaluate, export, serve)
}
