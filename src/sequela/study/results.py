"""What a command returns to Python, and how that is written to a folder."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from sequela.core.errors import InputError
from sequela.core.files import write_text
from sequela.reporting import facts as layout
from sequela.reporting.summary import comparison_rows, verdict_html, verdict_text
from sequela.reporting.write import write_report
from sequela.study.folder import PRIVATE, RESULTS_NAME, ResultsFolder, open_folder, read_manifest
from sequela.validation.held_out import RECIPE

if TYPE_CHECKING:
    import pandas as pd

    from sequela.model.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    facts: layout.Results
    """Every number in the report, as in results.json."""
    held_out: dict[str, Any]
    models: dict[str, "Model"] = field(default_factory=dict)
    """The recipe's model under "prediction", beside "regression" and any "short" one."""
    study_file: dict[str, str] = field(default_factory=dict)
    """The study as run, by its place in the results folder."""

    @property
    def model(self) -> "Model":
        if RECIPE not in self.models:
            raise AttributeError(
                "These results judge predictions that were made elsewhere, and hold no model."
            )
        return self.models[RECIPE]

    @property
    def predictions(self) -> "pd.DataFrame":
        """The held-out predictions, as in private/predictions.csv."""
        import pandas as pd

        return pd.DataFrame(self.held_out)

    @property
    def performance(self) -> "pd.DataFrame":
        """Each measure of each model, with its 95% interval."""
        import pandas as pd

        return pd.DataFrame(comparison_rows(self.facts))

    def save(self, folder: str | Path, *, overwrite: bool = False, inputs: tuple[Path, ...] = ()) -> None:
        """Write the results folder, with its report. No file among `inputs` is ever replaced."""
        key = folder_key(self.facts["purpose"], self.facts["provenance"])
        with open_folder(Path(folder), key, overwrite=overwrite, inputs=inputs) as opened:
            self.write(opened)

    def write(self, folder: ResultsFolder) -> None:
        from sequela.study.csv_output import write_csv  # `report` starts sooner without Arrow.

        with folder.publishing() as staging:
            write_report(self.facts, staging)
            write_text(staging / RESULTS_NAME, json.dumps(self.facts, indent=1, allow_nan=False))
            for place, text in self.study_file.items():
                write_text(staging / place, text)
            write_csv(self.held_out, staging / PRIVATE / "predictions.csv")
            for name, file in self.facts["model_files"].items():
                self.models[name].save(staging / file)

    def __repr__(self) -> str:
        return verdict_text(self.facts)

    def _repr_html_(self) -> str:
        return verdict_html(self.facts)


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def folder_key(purpose: str, provenance: layout.Provenance) -> str:
    return fingerprint(purpose, provenance["data_fingerprint"], provenance["study_fingerprint"])


def report(folder: str | Path) -> Path:
    """Write the report, tables and figures again from a folder's results.json. Nothing is refitted."""
    folder = Path(folder)
    facts = _read_facts(folder / RESULTS_NAME)
    key = read_manifest(folder)[0]
    with open_folder(folder, key, overwrite=True) as opened, opened.publishing(replace_all=False) as staging:
        try:
            write_report(facts, staging)
        except (LookupError, TypeError) as error:
            raise InputError(
                f"'{folder / RESULTS_NAME}' is incomplete or has been edited: {error!r}."
            ) from error
    return folder / "report.html"


def _read_facts(path: Path) -> layout.Results:
    try:
        facts = json.loads(path.read_text(encoding="utf-8"))
        is_newer = facts["format"] > layout.RESULTS_FORMAT
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"There is no '{path}'. Name the results folder of a run that finished.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"'{path}' is damaged, or is not Sequela's. Run the study again.") from error
    if is_newer:
        raise InputError(f"'{path}' was written by a newer Sequela. Upgrade Sequela to open it.")
    return cast(layout.Results, facts)
