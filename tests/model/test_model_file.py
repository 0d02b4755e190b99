import copy
import dataclasses
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import sequela
from sequela.core.archive import read_archive, read_header, write_archive
from sequela.model.file import MODEL_FORMAT
from tests.spreadsheets import BINARY, SCORE, spreadsheet, study

NEW = spreadsheet(20, seed=1)


@pytest.fixture(scope="module")
def every_form(finished_run, tmp_path_factory):
    """A model file in which the forms of all three recipes occur."""
    one_split = {"validation": {"test_share": 0.3}}
    unpruned = {"pruned-stack": {"settings": 2, "folds": 2, "repeats": 1, "threshold": 1.0}}
    papers = [
        study(SCORE, recipe="stacknet", **one_split),
        study(BINARY, recipe="pruned-stack", **one_split, **unpruned),
    ]
    model = sequela.load(finished_run)
    more = [
        replace(sequela.run(keys, spreadsheet(150)).model.outcomes[0], name=keys["recipe"]) for keys in papers
    ]
    path = tmp_path_factory.mktemp("model") / "model.sequela"
    replace(model, outcomes=(*model.outcomes, *more), account="").save(path)
    return path


@given(st.data())
def test_a_truncated_or_altered_file_is_refused_or_else_predicts_the_same(finished_run, data):
    original = (finished_run / "short.sequela").read_bytes()
    place = data.draw(st.integers(0, len(original) - 1))
    flipped = (
        original[:place] + bytes([original[place] ^ data.draw(st.integers(1, 255))]) + original[place + 1 :]
    )
    path = finished_run.parent / "damaged.sequela"
    path.write_bytes(data.draw(st.sampled_from([original[:place], flipped])))
    try:
        model = sequela.load(path)
    except sequela.InputError as error:
        assert "damaged or altered" in str(error)
    else:  # The byte was one of the zip's dates or the like.
        assert_frame_equal(model.predict(NEW), sequela.predict(finished_run / "short.sequela", NEW))


def forget_derived(form):
    """What a form has cached from its arrays would hide an edit to them, or outlive it."""
    for name in vars(form).keys() - {field.name for field in dataclasses.fields(form)}:
        del vars(form)[name]


def index_arrays(outcome):
    """The integer arrays of one form of each kind."""
    forms = {type(form): form for form in outcome.form.walk()}.values()
    values = (getattr(form, field.name) for form in forms for field in dataclasses.fields(form))
    return [one for one in values if isinstance(one, np.ndarray) and one.dtype.kind in "iu" and one.size]


def test_an_index_out_of_bounds_in_any_form_is_refused_or_harmless(every_form):
    """A kernel that trusted one of these would crash the test run."""
    refused = 0
    for outcome in read_archive(every_form).outcomes:
        for number, limit in product(range(len(index_arrays(outcome))), ("min", "max")):
            damaged = copy.deepcopy(outcome)
            array = index_arrays(damaged)[number]
            array.flat[0] = getattr(np.iinfo(array.dtype), limit)
            try:
                damaged.verify()
            except ValueError:
                refused += 1
        outcome.verify()
    assert refused > 20


def test_a_model_that_fails_its_self_test_is_refused(finished_run, tmp_path):
    model = sequela.load(finished_run)
    model.outcomes[0].background_predictions[0] += 0.01
    model.save(tmp_path / "model.sequela")
    with pytest.raises(sequela.InputError, match="self-test"):
        sequela.load(tmp_path)


def test_a_newer_format_asks_for_an_upgrade(finished_run, tmp_path):
    header = read_header(finished_run / "model.sequela") | {"format": MODEL_FORMAT + 1}
    write_archive(tmp_path / "model.sequela", header, None)
    with pytest.raises(sequela.InputError, match="newer Sequela"):
        sequela.load(tmp_path)


def test_an_odd_row_changes_no_other_rows_prediction(every_form):
    model, odd = sequela.load(every_form), NEW.copy()
    odd.loc[0, "site"], odd.loc[1, "age"], odd.loc[2, "bmi"] = "elbow", np.nan, 270
    before, after = model.predict(NEW), model.predict(odd)

    assert_frame_equal(after[3:], before[3:], rtol=1e-9)
    assert after.filter(like="_predicted").notna().all(axis=1)[:3].tolist() == [True, True, False]
    assert all(word in note for word, note in zip(["elbow", "age", "270"], after.notes, strict=False))
