import errno
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from pandas.testing import assert_frame_equal

import sequela
from sequela.validation import cross_validation
from tests.spreadsheets import SCORE, spreadsheet, study


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "checkpoints" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def earlier(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "results")


@pytest.fixture
def fits(monkeypatch):
    """Counts the recipe's fits, and interrupts the run at the one numbered `stop_at`."""

    def counted(*arguments, **keywords):
        counted.count += 1
        if counted.count == counted.stop_at:
            raise KeyboardInterrupt
        return develop(*arguments, **keywords)

    develop, counted.count, counted.stop_at = cross_validation.develop, 0, None
    monkeypatch.setattr(cross_validation, "develop", counted)
    return counted


def test_an_interrupted_run_resumes_from_finished_fits_and_gives_the_same_result(fits, tmp_path):
    data, fits.stop_at = spreadsheet(100), 3
    with pytest.raises(KeyboardInterrupt):
        sequela.run(study(SCORE), data, out=tmp_path, workers=1)
    resumed = sequela.run(study(SCORE), data, out=tmp_path, workers=1)

    assert fits.count == 3 + 2
    assert_frame_equal(resumed.predictions, sequela.run(study(SCORE), data).predictions, check_exact=True)


def test_work_on_other_data_is_never_resumed(fits, tmp_path):
    data, fits.stop_at = spreadsheet(100), 4
    with pytest.raises(KeyboardInterrupt):
        sequela.run(study(SCORE), data, out=tmp_path, workers=1)
    data.loc[0, "age"] += 1
    sequela.run(study(SCORE), data, out=tmp_path, workers=1)
    assert fits.count == 4 + 4


def test_work_by_other_code_is_never_resumed_and_is_cleared_away(fits, tmp_path, monkeypatch):
    data, fits.stop_at = spreadsheet(100), 4
    with pytest.raises(KeyboardInterrupt):
        sequela.run(study(SCORE), data, out=tmp_path, workers=1)
    monkeypatch.setattr("sequela.study.folder.package_digest", lambda: "upgraded")
    sequela.run(study(SCORE), data, out=tmp_path, workers=1)

    assert fits.count == 4 + 4
    assert len(list(tmp_path.glob("private/checkpoints/*"))) == 1


def test_the_study_as_run_is_runnable_where_it_lies_without_refitting(fits, earlier):
    before = contents(earlier)
    sequela.run(earlier / "study.toml", out=earlier)

    sequela.run(shutil.copy(earlier / "study.toml", earlier.parent), out=earlier)

    assert fits.count == 0
    assert contents(earlier).keys() == before.keys()
    assert contents(earlier)["private/predictions.csv"] == before["private/predictions.csv"]


def test_another_studys_results_are_replaced_only_on_request_and_then_wholly(earlier):
    (earlier / "tables" / "my notes.txt").write_text("mine")
    before = contents(earlier)
    with pytest.raises(sequela.InputError, match="--overwrite"):
        sequela.run(study(SCORE), spreadsheet(100), out=earlier)
    assert contents(earlier) == before

    sequela.run(study(SCORE), spreadsheet(100), out=earlier, overwrite=True)
    assert not [name for name in contents(earlier) if "relapse" in name]
    assert contents(earlier)["tables/my notes.txt"] == b"mine"


def test_a_full_disk_leaves_the_earlier_results_whole(earlier, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(earlier)
    monkeypatch.setattr("sequela.study.csv_output.write_csv", full)
    with pytest.raises(OSError, match="No space"):
        sequela.run(study(SCORE), spreadsheet(100), out=earlier, overwrite=True)
    assert contents(earlier) == before


def test_the_input_is_never_overwritten(tmp_path):
    data = tmp_path / "private" / "predictions.csv"
    data.parent.mkdir()
    spreadsheet(100).to_csv(data, index=False)
    before = data.read_bytes()
    with pytest.raises(sequela.InputError, match="would replace the input"):
        sequela.run(study(SCORE), data, out=tmp_path, overwrite=True)
    assert data.read_bytes() == before


def test_two_runs_cannot_share_a_folder(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(sequela.InputError, match="Another run is using"):
        sequela.run(study(SCORE), spreadsheet(100), out=tmp_path)


def test_the_report_is_written_again_from_the_shareable_files_alone(earlier):
    shutil.rmtree(earlier / "private")
    before = contents(earlier)
    (earlier / "report.html").unlink()
    shutil.rmtree(earlier / "figures")
    sequela.report(earlier)
    assert contents(earlier) == before


def test_a_new_process_reuses_every_stored_fit(earlier):
    def stored():
        return {path: path.stat().st_mtime_ns for path in earlier.glob("private/checkpoints/*/*")}

    before = stored()
    subprocess.run(
        [sys.executable, "-m", "sequela", "run", earlier / "study.toml", "--out", earlier], check=True
    )
    assert stored() == before


@pytest.mark.parametrize("copied_without_hidden_files", [False, True])
def test_a_manuscript_that_was_edited_is_set_aside_and_not_lost(earlier, copied_without_hidden_files):
    (earlier / "manuscript.docx").write_text("three weeks of work")
    if copied_without_hidden_files:
        (earlier / ".written.json").unlink()
    sequela.report(earlier)
    assert [path.name for path in earlier.rglob("*edited*")] == ["manuscript (edited 1).docx"]
    assert (earlier / "manuscript (edited 1).docx").read_text() == "three weeks of work"


def test_a_frame_whose_column_became_a_category_is_other_data(tmp_path):
    data, keys = spreadsheet(100), study(SCORE, predictors=["age", "grade"])
    data["grade"] = data.index % 4
    sequela.run(keys, data, out=tmp_path)
    with pytest.raises(sequela.InputError, match="not from this study and data"):
        sequela.run(keys, data.astype({"grade": "category"}), out=tmp_path)


def test_an_earlier_model_never_outlives_its_results(earlier):
    (earlier / ".written.json").unlink()
    keys = study(SCORE, recipe="stacknet", validation={"test_share": 0.3})
    sequela.run(keys, spreadsheet(100), out=earlier, overwrite=True)
    assert sequela.load(earlier).keeps_rows


@pytest.mark.skipif(sys.platform != "win32", reason="other systems replace a file that is open")
@pytest.mark.parametrize("name", ["manuscript.docx", "tables/2-relapse*"])
def test_a_file_that_is_open_elsewhere_is_named_and_the_earlier_results_stay_whole(earlier, name):
    before, path = contents(earlier), next(earlier.glob(name))
    with path.open("rb"), pytest.raises(sequela.InputError, match=f"{path.name}.*close it"):
        sequela.run(study(SCORE), spreadsheet(100), out=earlier, overwrite=True)
    assert contents(earlier) == before
