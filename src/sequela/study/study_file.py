"""Reading a study from its file or from a dict, and writing it out again."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sequela.core.errors import InputError
from sequela.study.spec import Study, Validation
from sequela.study.spec_messages import explain

MOST_STUDY_BYTES = 20_000_000


def load_study(source: str | os.PathLike[str] | Mapping[str, Any] | Study) -> Study:
    """The study with its validation filled in and `data` absolute: relative to its file, if it has one."""
    if isinstance(source, Study):
        study, folder = source, Path.cwd()
    elif isinstance(source, Mapping):
        study, folder = _validated(source, "the study"), Path.cwd()
    else:
        path = Path(source).expanduser()
        study, folder = _validated(_read_toml(path), f"'{path}'"), path.absolute().parent
    validation = study.validation
    if study.recipe == "pruned-stack" and validation == Validation():
        validation = Validation(test_share=0.4)
    elif not (validation.test_share or validation.by):
        validation = Validation(folds=validation.folds or 5, repeats=validation.repeats or 1)
    data = study.data and os.path.realpath(folder / os.path.expanduser(study.data))  # noqa: PTH111 (never raises)
    return study.model_copy(update={"data": data, "validation": validation})


def study_toml(study: Study) -> str:
    """The text of a study file that loads as this study, with the defaults that apply written out."""
    import tomlkit  # Reading a study does without it.

    unused = {"auto", "stacknet", "pruned_stack"} - {study.recipe.replace("-", "_")}
    keys = study.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    keys |= {"recipe": study.recipe, "seed": study.seed, "bootstrap": study.bootstrap}
    keys[study.recipe] = study.recipe_options.model_dump(mode="json", by_alias=True, exclude_none=True)
    order = [field.alias or name for name, field in Study.model_fields.items() if name not in unused]
    return tomlkit.dumps(dict.fromkeys(key for key in order if key in keys) | keys)


def _validated(keys: Mapping[str, Any], where: str) -> Study:
    try:
        return Study.model_validate(dict(keys))
    except ValidationError as error:
        raise InputError(explain(error, Study, where)) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MOST_STUDY_BYTES:
            raise InputError(
                f"'{path}' is too large to be a study file. To draft one from data, use `sequela init`."
            )
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"The study file '{path}' cannot be opened: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"'{path}' is not a study file in UTF-8. Save it with that encoding.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"'{path}' is not a valid study file: {error}. "
            'Text needs straight quotes (event = "Yes"), as does a name with spaces ([columns."2nd Ca"]); '
            "a Windows path needs single ones ('C:\\data.csv')."
        ) from error
