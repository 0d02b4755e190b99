"""The commands and their flags."""

import argparse
from pathlib import Path
from typing import Any

from sequela.core.version import VERSION
from sequela.demos import DEFAULT_DEMO, demo_names

# Each mirrors the key of the same name under [[outcomes]] in a study file.
OUTCOME_FLAGS: dict[str, dict[str, Any]] = {
    "event": {"metavar": "LABEL", "help": "the label that means the event happened"},
    "cutoff": {"type": float, "help": "for a score: also predict the chance of reaching this"},
    "time": {"metavar": "COL", "help": "for time to event: the column of follow-up times"},
    "time_unit": {"metavar": "UNIT", "help": "the unit of the times and the horizon, such as years"},
    "horizon": {"type": float, "action": "extend", "nargs": "+", "help": "predict the risk by these times"},
    "censored": {"metavar": "LABEL", "help": "the label that means no event by the last contact"},
    "competing": {"metavar": "LABEL", "action": "extend", "nargs": "+", "help": "labels of competing events"},
    "landmark": {"type": float, "help": "keep those still at risk at this time, and restart the clock"},
    "start": {"metavar": "COL", "help": "for dates in place of times: when follow-up starts"},
    "event_date": {"metavar": "COL", "help": "the date of the event"},
    "competing_dates": {
        "metavar": "COL",
        "action": "extend",
        "nargs": "+",
        "help": "dates of competing events",
    },
    "last_seen": {"metavar": "COL", "help": "the date of the last contact"},
}
_MODEL = "a .sequela file or a results folder"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="sequela",
        description="From a spreadsheet of patients to a stacked model, its validation and a calculator.",
        epilog="Try 'sequela demo' first. 'sequela COMMAND --help' lists a command's flags.",
    )
    top.add_argument("--version", action="version", version=f"sequela {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, does: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=does, description=does)

    demo = command("demo", "Run a bundled public cohort to a report.")
    demo.add_argument(
        "name", nargs="?", default=DEFAULT_DEMO, choices=demo_names(), help="default: %(default)s"
    )
    _output(demo, "the results folder (default: demo-NAME)")
    _workers(demo)

    init = command("init", "Draft a commented study file from a data file.")
    init.add_argument("data", type=Path)
    _draft_flags(init, required=True)
    _output(init, "the study file", "study.toml")

    check = command("check", "Show how a study's data is read, and any problems, without fitting.")
    check.add_argument("study", type=Path)
    check.add_argument("--json", action="store_true", help="print JSON, also when there are problems")

    run = command("run", "Fit, validate, report and save.")
    run.add_argument("study", type=Path, help="a study file; or a data file, with --outcome")
    _draft_flags(run, required=False)
    _output(run, "the results folder", "results")
    _workers(run)
    run.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")

    predict = command("predict", "Predict for each row of a data file, as CSV.")
    _model_and_data(predict)
    predict.add_argument("--explain", action="store_true", help="add each predictor's contribution")
    _output(predict, "the CSV file (default: standard output)")

    report = command("report", "Write a results folder's report again, without refitting.")
    report.add_argument("folder", type=Path)

    validate = command("validate", "Test a frozen model on another cohort.")
    _model_and_data(validate, with_outcomes=True)
    _output(validate, "the results folder", "validation")

    update = command("update", "Recalibrate a model on another cohort, into a new model file.")
    _model_and_data(update, with_outcomes=True)
    _output(update, "the new model file", "updated.sequela")
    update.add_argument("--report", type=Path, metavar="DIR", help="also write a results folder")

    evaluate = command("evaluate", "Measure predictions that were made by anything else.")
    evaluate.add_argument("data", type=Path, help="a table of predictions and outcomes")
    evaluate.add_argument("--prediction", metavar="COL", default="prediction", help="default: %(default)s")
    evaluate.add_argument("--outcome", metavar="COL", default="observed", help="default: %(default)s")
    evaluate.add_argument("--compare", metavar="COL", nargs="+", default=[], help="other models' predictions")
    evaluate.add_argument(
        "--thresholds", type=float, nargs="+", default=[], help="risks at which one would act"
    )
    evaluate.add_argument("--by", metavar="COL", help="also show each centre or period")
    _reading_flags(evaluate)
    _outcome_flags(evaluate)
    _output(evaluate, "the results folder", "evaluation")

    export = command("export", "Write a model to share, with its model card and self-test cases.")
    export.add_argument("model", type=Path, help=_MODEL)
    _output(export, "the folder to write", "export")
    export.add_argument(
        "--include-patient-rows", action="store_true", help="export even if members hold patients' rows"
    )

    serve = command("serve", "Serve a calculator page and a JSON API on this computer.")
    serve.add_argument("model", type=Path, help=_MODEL)
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    return top


def _output(command: argparse.ArgumentParser, what: str, default: str | None = None) -> None:
    command.add_argument(
        "--out", type=Path, default=default, help=f"{what} (default: {default})" if default else what
    )
    command.add_argument("--overwrite", action="store_true", help="replace what is there")


def _workers(command: argparse.ArgumentParser) -> None:
    command.add_argument("--workers", type=int, metavar="N", help="default: all cores; fewer for huge data")


def _file_flags(command: argparse.ArgumentParser) -> None:
    command.add_argument("--sheet", help="the sheet of a workbook (default: the first)")
    command.add_argument("--encoding", help="the encoding of a text file, if it is not recognised")


def _reading_flags(command: argparse.ArgumentParser) -> None:
    command.add_argument("--id", metavar="COL", help="the patient's identifier")
    _file_flags(command)


def _outcome_flags(command: argparse.ArgumentParser) -> None:
    for key, settings in OUTCOME_FLAGS.items():
        command.add_argument(f"--{key.replace('_', '-')}", **settings)


def _draft_flags(command: argparse.ArgumentParser, required: bool) -> None:
    command.add_argument(
        "--outcome", metavar="COL", action="append", required=required, help="repeat for several"
    )
    command.add_argument("--recipe", choices=["auto", "stacknet", "pruned-stack"], help="default: auto")
    _reading_flags(command)
    _outcome_flags(command)


def _model_and_data(command: argparse.ArgumentParser, with_outcomes: bool = False) -> None:
    command.add_argument("model", type=Path, help=_MODEL)
    described = "; or a study file, if this cohort records its outcomes differently" if with_outcomes else ""
    command.add_argument("data", type=Path, help=f"a data file{described}")
    _file_flags(command)
    if with_outcomes:
        command.add_argument("--by", metavar="COL", help="also show each centre or period")
