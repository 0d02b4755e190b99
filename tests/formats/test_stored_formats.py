"""Results folders as each format's release wrote them. They are never regenerated."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import sequela
from sequela.model.file import MODEL_FORMAT
from sequela.reporting.facts import RESULTS_FORMAT
from sequela.study.study_file import load_study

HERE = Path(__file__).parent
FOLDERS = pytest.mark.parametrize(
    "folder", sorted(HERE.glob("format-*/*/")), ids=lambda folder: f"{folder.parent.name}-{folder.name}"
)


def test_the_current_formats_have_their_folders():
    assert (HERE / f"format-{MODEL_FORMAT}.{RESULTS_FORMAT}").is_dir()


@FOLDERS
def test_a_stored_model_predicts_and_explains_as_it_did(folder):
    found = sequela.predict(folder, folder.parent / "patients.csv", explain=True).drop(columns="notes")
    expected = pd.read_csv(folder / "expected.csv").drop(columns="notes")
    assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=1e-5, atol=1e-6)


@FOLDERS
def test_stored_results_and_studies_still_open(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "results")
    name = load_study(copy / "study.toml").outcomes[0].name

    assert name in sequela.report(copy).read_text(encoding="utf-8")
    card = sequela.export(copy, tmp_path / "export", include_patient_rows=True) / "model-card.html"
    assert name in card.read_text(encoding="utf-8")
