import numpy as np
import pandas as pd
import pytest

from sequela.core.errors import InputError
from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.preparation import fill, one_hot, prepare, unit_range
from sequela.runner.runner import Runner
from sequela.selection import two_tier
from sequela.selection.two_tier import two_tier_vote
from tests.samples import sample_from_frame


def planted(rows, columns):
    rng = np.random.default_rng(0)
    x = rng.random((rows, columns))
    return Sample.of(x, Score.of(x[:, 2] - x[:, -1] + 0.2 * rng.normal(size=rows)))


def ballots(vote):
    return {
        name: np.flatnonzero(chosen).tolist() for f in vote.ballots.values() for name, chosen in f.items()
    }


def test_the_vote_finds_most_planted_predictors_and_keeps_at_most_half(shared):
    frame = pd.read_csv(shared / "simulated" / "survivors.csv")
    for k, outcome in enumerate(frame.columns[-6:], start=1):
        sample = sample_from_frame(frame.iloc[:, :-6], Score.of(frame[outcome].to_numpy()))
        prepared = prepare(sample, fill, one_hot, unit_range).sample
        kept = set(np.array(prepared.names)[two_tier_vote(prepared, Runner()).kept])
        assert (
            len(kept & {"social_1", f"social_{k + 1}", f"biomarker_{k}", f"condition_{k}", f"dose_{k}"}) >= 3
        )
        assert len(kept) <= 30


def test_all_nine_selectors_find_a_plain_signal_and_none_a_constant():
    sample = planted(150, 10)
    sample.x[:, 0] = 0.3
    chosen = ballots(two_tier_vote(sample, Runner()))
    assert len(chosen) == 9
    assert all({2, 9} <= set(columns) and 0 not in columns for columns in chosen.values())
    assert len(chosen["MRMR"]) == 3


def test_the_unit_of_the_outcome_changes_no_ballot():
    sample = planted(100, 10)
    rescaled = Sample.of(sample.x, Score.of(1024 * sample.y))
    assert ballots(two_tier_vote(sample, Runner())) == ballots(two_tier_vote(rescaled, Runner()))


def test_every_cap_is_stated_and_the_signal_survives_it(monkeypatch):
    caps = {"WRAPPER_ROWS": 100, "RELIEF_ROWS": 120, "WRAPPER_COLUMNS": 6, "MOST_COLUMNS": 15}
    for name, cap in caps.items():
        monkeypatch.setattr(two_tier, name, cap)
    vote = two_tier_vote(planted(200, 1200), Runner())
    assert all({2, 1199} <= set(columns) for columns in ballots(vote).values())
    stated = ["100 of the 200 rows", "120 of the 200 rows", "6 of 1,200", "15 of 1,200"]
    assert all(words in note for words, note in zip(stated, vote.notes, strict=True))


def test_predictors_that_are_all_constant_are_refused():
    with pytest.raises(InputError, match="single value"):
        two_tier_vote(Sample.of(np.ones((20, 3)), Score.of(np.arange(20.0))), Runner())
