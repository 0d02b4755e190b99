"""Stacked prediction of cancer survivors' late outcomes, with an honest validation."""

import importlib
from typing import TYPE_CHECKING, Any

from sequela.core.errors import InputError
from sequela.core.version import VERSION as __version__

if TYPE_CHECKING:
    from sequela.calculator.server import serve
    from sequela.data.reading import read_table
    from sequela.estimators.selector import TwoTierSelector
    from sequela.estimators.stacks import (
        AutoClassifier,
        AutoRegressor,
        AutoTimeToEvent,
        PrunedStackClassifier,
        StackNetRegressor,
    )
    from sequela.model.file import load
    from sequela.study.check import check
    from sequela.study.demo import demo
    from sequela.study.evaluate import evaluate
    from sequela.study.export import export
    from sequela.study.init import init
    from sequela.study.predict import predict
    from sequela.study.results import report
    from sequela.study.run import run
    from sequela.study.update import update
    from sequela.study.validate import validate

# Each name is imported when first used, so that `sequela --help` loads no numerical library.
_HOMES = {
    "AutoClassifier": "estimators.stacks",
    "AutoRegressor": "estimators.stacks",
    "AutoTimeToEvent": "estimators.stacks",
    "PrunedStackClassifier": "estimators.stacks",
    "StackNetRegressor": "estimators.stacks",
    "TwoTierSelector": "estimators.selector",
    "check": "study.check",
    "demo": "study.demo",
    "evaluate": "study.evaluate",
    "export": "study.export",
    "init": "study.init",
    "load": "model.file",
    "predict": "study.predict",
    "read_table": "data.reading",
    "report": "study.results",
    "run": "study.run",
    "serve": "calculator.server",
    "update": "study.update",
    "validate": "study.validate",
}
__all__ = [
    "AutoClassifier", "AutoRegressor", "AutoTimeToEvent", "InputError", "PrunedStackClassifier",
    "StackNetRegressor", "TwoTierSelector", "__version__", "check", "demo", "evaluate", "export", "init",
    "load", "predict", "read_table", "report", "run", "serve", "update", "validate",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sequela' has no attribute '{name}'")
    return getattr(importlib.import_module(f"sequela.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
