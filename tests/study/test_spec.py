import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sequela.core.errors import InputError
from sequela.study.spec import OutcomeSpec, Study
from sequela.study.study_file import load_study, study_toml

YES_NO = '[[outcomes]]\ncolumn = "y"\nevent = 1\n'
TIME = YES_NO + 'time = "t"\ntime_unit = "years"\n'


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "study.toml").write_text('data = "cohort.csv"\n' + text, encoding="utf-8-sig")
        return load_study(tmp_path / "study.toml")

    return load


def test_defaults_are_filled_in_and_the_data_lies_beside_the_study(load, tmp_path):
    study = load(YES_NO)
    assert study.data == str(tmp_path.resolve() / "cohort.csv")
    assert (study.recipe, study.validation.folds, study.outcomes[0].event) == ("auto", 5, "1")
    pruned = load('recipe = "pruned-stack"\n' + YES_NO + "[pruned-stack]\nsettings = 3")
    assert (pruned.validation.test_share, pruned.recipe_options.settings) == (0.4, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("predictor = []\n" + YES_NO, "unknown key 'predictor'. Did you mean 'predictors'"),
        (YES_NO + "seed = 2", "'seed' in `outcomes 1`. It belongs at the top of the file"),
        ('effort = "quick"\n' + YES_NO, r"It belongs under \[auto\]"),
        (YES_NO + "[columns.bmi]\nmissng = [9]", "Did you mean 'missing'"),
        (YES_NO + "[pruned-stack]\nseting = 1", "Did you mean 'settings'"),
        ("", r"\[\[outcomes\]\]"),
        ('[outcomes]\ncolumn = "y"', r"\[\[outcomes\]\]"),
        ("[[outcomes]]\nevent = Yes", "not a valid study file.*line 3"),
        (YES_NO + YES_NO, "two outcomes"),
        (YES_NO + 'time = "t"\nhorizon = 5', "needs `time_unit`"),
        (YES_NO + "horizon = 5", "takes no `horizon`"),
        (TIME + "horizon = -1", "greater than 0"),
        (TIME + "horizon = 5\ncensored = 1.0", "must not share a label"),
        ('recipe = "stacknet"\n' + YES_NO, "predicts a score"),
        ('recipe = "pruned-stack"\n' + TIME + "horizon = [2, 5]", "single horizon"),
        ('predictors = ["y"]\n' + YES_NO, "part of the outcome"),
        ('predictors = ["a"]\nalways_keep = ["b"]\n' + YES_NO, "must be under `predictors` too"),
        (YES_NO + '[validation]\nfolds = 3\nby = "site"', "only one of"),
        (YES_NO + '[columns.grade]\ntype = "ordered"', "needs `levels`"),
        ('exclude = [{ column = "age" }]\n' + YES_NO, "needs `below`, `above` or `is`"),
    ],
)
def test_a_mistake_is_named_with_its_way_out(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


names = st.text("ab 年.\"'\\#[=\n", min_size=1, max_size=5).map("c{}".format)
outcomes = st.sampled_from(
    [
        {"column": "y", "cutoff": 64},
        {"column": "y", "event": True, "thresholds": [0.2, 0.1]},
        {"column": "y", "event": 1, "time": "t", "time_unit": "year", "horizon": 5, "competing": 2},
        {"start": "s", "event_date": "e", "last_seen": "l", "time_unit": "days", "horizon": [9, 1e-3]},
    ]
)
declared = st.fixed_dictionaries(
    {},
    optional={
        "missing": st.lists(st.integers() | names),
        "recode": st.dictionaries(names, names),
        "blank": names,
    },
)
studies = st.fixed_dictionaries(
    {"data": names, "outcomes": st.tuples(outcomes)},
    optional={
        "predictors": st.lists(names),
        "sheet": st.integers(1, 3) | names,
        "exclude": st.lists(
            st.fixed_dictionaries({"column": names, "is": names}, optional={"below": st.integers(0, 9)})
        ),
        "columns": st.dictionaries(names, declared),
        "validation": st.sampled_from([{"repeats": 2}, {"test_share": 0.3}, {"by": "year", "test": [2017]}]),
        "stacknet": st.just({"settings": 2}),
    },
)


@given(studies)
def test_a_written_study_loads_as_itself(keys):
    study = load_study(keys)
    assert load_study(tomllib.loads(study_toml(study))) == study


anything = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(
    st.dictionaries(st.sampled_from(list(Study.model_fields)), anything, max_size=1),
    st.dictionaries(st.sampled_from(list(OutcomeSpec.model_fields)), anything, max_size=1),
)
def test_any_value_of_any_key_gives_a_study_or_a_message(top, outcome):
    try:
        study = load_study({"outcomes": [{"column": "y"} | outcome]} | top)
    except InputError as error:
        assert str(error).startswith("In the study: ")
    else:
        assert load_study(study) == study
