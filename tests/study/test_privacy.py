import io
import zipfile

import numpy as np
import pytest

import sequela
from sequela.model.forms.basis import Scale
from tests.spreadsheets import BINARY, SCORE, TIME, spreadsheet, study

MARKERS = {"patient": "MARKER-7Q4", "site": "left tonsil after a kayak accident"}
ODD = {"bmi": 61.2345, "noise": -7.8912, "years": 13.98765, "fatigue": 97.531}


def marked():
    data = spreadsheet(250)
    for column, value in (MARKERS | ODD).items():
        data.loc[17, column] = value
    return data


def entries(path):
    if not zipfile.is_zipfile(path):
        return {path.name: path.read_bytes()}
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def numbers_in(path):
    """Every stored number, as it is and with each of the model's scalings undone."""
    arrays = [np.load(io.BytesIO(data)) for name, data in entries(path).items() if name.endswith(".npy")]
    yield from arrays
    scales = [f for one in sequela.load(path).outcomes for f in one.form.walk() if isinstance(f, Scale)]
    for scale in scales:
        factors = np.where(scale.factors == 0, 1, scale.factors)
        yield from (array / factors + scale.centres for array in arrays if array.shape[-1:] == factors.shape)


def holds_the_odd_value(path):
    return any(
        np.isclose(array, odd, rtol=2e-7, atol=0).any() for array in numbers_in(path) for odd in ODD.values()
    )


def test_no_shareable_file_holds_a_marker_or_an_odd_measurement(tmp_path):
    keys = study(SCORE, BINARY, TIME, auto={"effort": "normal"}, subgroups=["site"], validation={"folds": 2})
    sequela.run(keys, marked(), out=tmp_path / "results")
    sequela.export(tmp_path / "results", tmp_path / "export")
    shareable = [
        path for path in tmp_path.rglob("*") if path.is_file() and "private" not in path.parts[-5:][1:]
    ]

    assert sum(path.suffix == ".sequela" for path in shareable) == 4
    for path in shareable:
        text = b"".join(data for name, data in entries(path).items() if not name.endswith(".npy"))
        assert not [value for value in (MARKERS | ODD).values() if str(value).encode() in text], path
        assert not (path.suffix == ".sequela" and holds_the_odd_value(path)), path
    assert MARKERS["patient"] in (tmp_path / "results" / "private" / "predictions.csv").read_text()


def test_a_model_that_keeps_rows_stays_private_and_is_exported_only_on_request(tmp_path):
    keys = study(SCORE, recipe="stacknet", always_keep=["bmi"], validation={"test_share": 0.3})
    results = sequela.run(keys, marked(), out=tmp_path / "results")

    assert not (tmp_path / "results" / "model.sequela").exists()
    assert holds_the_odd_value(tmp_path / "results" / "private" / "model.sequela")
    with pytest.raises(sequela.InputError, match=results.model.keeps_rows[0]):
        sequela.export(tmp_path / "results", tmp_path / "export")
    assert not (tmp_path / "export").exists()
    sequela.export(tmp_path / "results", tmp_path / "export", include_patient_rows=True)
    assert "holds patients" in (tmp_path / "export" / "model-card.html").read_text(encoding="utf-8")


def test_a_patient_excluded_by_any_number_of_their_own_is_named_only_in_private(tmp_path):
    data = spreadsheet(100).assign(mrn=[f"MRN{k:05}" for k in range(100)])
    sequela.run(study(SCORE, exclude=[{"column": "mrn", "is": ["MRN00011"]}]), data, out=tmp_path)
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    naming = [path for path in files if b"MRN00011" in b"".join(entries(path).values())]
    assert naming == [tmp_path / "private" / "study.toml"]
