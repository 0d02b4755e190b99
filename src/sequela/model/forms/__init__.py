"""The few shapes that a fitted model takes. They are all the code a saved model needs."""

import importlib
import pkgutil


def define_all_forms() -> None:
    """An archive can be read only once the classes in it are defined."""
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)
