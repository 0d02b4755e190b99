"""Starting a study from a data file."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sequela.core.files import refuse_to_replace, write_text
from sequela.data.reading.spelling import name_key
from sequela.study.draft import draft_study

_STUDY_KEYS = ("recipe", "id", "sheet", "encoding")


def init(
    data: str | Path,
    outcome: str | Sequence[str],
    *,
    out: str | Path = "study.toml",
    overwrite: bool = False,
    **keys: Any,
) -> Path:
    """Write a commented study file. `keys` are an outcome's, or `recipe`, `id`, `sheet`, `encoding`."""
    out = Path(out)
    refuse_to_replace(out, overwrite, inputs=(Path(data),))
    write_text(out, _draft(Path(data), outcome, keys, out.absolute().parent))
    return out


def drafted_study(data: Path, outcome: Sequence[str], **keys: Any) -> dict[str, Any]:
    """The study that `init` would write, to run at once."""
    return tomllib.loads(_draft(data, outcome, keys, None))


def _draft(data: Path, outcome: str | Sequence[str], keys: dict[str, Any], folder: Path | None) -> str:
    study_keys = {key: keys.pop(key) for key in _STUDY_KEYS if key in keys}
    names = [outcome] if isinstance(outcome, str) else outcome
    # An outcome that is known by its date alone has no column of labels.
    dated = name_key(keys["event_date"]) if keys.get("event_date") else None
    outcomes = [keys if name_key(name) == dated else {"column": name, **keys} for name in names]
    return draft_study(data, outcomes, relative_to=folder, **study_keys)
