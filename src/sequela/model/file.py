"""The model file: saving it, and refusing one that is damaged, altered or from a later release."""

from pathlib import Path

from sequela.core.archive import read_archive, read_header, write_archive
from sequela.core.errors import DamagedError, InputError
from sequela.core.files import refuse_to_replace
from sequela.core.version import VERSION
from sequela.model.forms import define_all_forms
from sequela.model.forms.form import require
from sequela.model.model import Model
from sequela.model.names import MODEL_NAME, PRIVATE

MODEL_FORMAT = 1


def save(model: Model, path: Path, *, overwrite: bool = False) -> None:
    refuse_to_replace(path, overwrite)
    header = {"kind": "model", "format": MODEL_FORMAT, "sequela": VERSION, "keeps_rows": model.keeps_rows}
    write_archive(path, header, model)


def model_path(location: str | Path) -> Path:
    """The model file itself, or the one in a results folder."""
    location = Path(location)
    for path in (location, location / MODEL_NAME, location / PRIVATE / MODEL_NAME):
        if path.is_file():
            return path
    raise InputError(
        f"There is no model at '{location}'. Name a .sequela file, or the results folder of a run."
    )


def load(location: str | Path) -> Model:
    """Open a model file, or the model in a results folder. No code in the file is run."""
    path = model_path(location)
    try:
        header = read_header(path)
        if header.get("kind") != "model" or not isinstance(header.get("format"), int):
            raise DamagedError("it has no model header")
        if header["format"] > MODEL_FORMAT:
            raise InputError(
                f"'{path}' was written by a newer Sequela ({header.get('sequela')}) than this one "
                f"({VERSION}). Upgrade Sequela to open it."
            )
        return _verified(path)
    except DamagedError as error:
        raise InputError(
            f"'{path}' is not a Sequela model, or has been damaged or altered: {error}. "
            "Copy the file again from its source, or run the study again."
        ) from error


def _verified(path: Path) -> Model:
    define_all_forms()
    model = read_archive(path)
    require(isinstance(model, Model) and model.outcomes, "its contents")
    for outcome in model.outcomes:
        try:
            outcome.verify()
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise DamagedError(str(error)) from error
    return model
