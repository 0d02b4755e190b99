import pytest

from sequela.runner.checkpoints import Checkpoints
from sequela.runner.progress import Share
from sequela.runner.runner import Runner, open_runner


def seed_of(shared, argument, seed):
    return seed


def test_a_tasks_seed_depends_on_the_study_and_its_name_but_not_on_its_neighbours():
    with open_runner(7, workers=2) as runner:
        many = runner.scope("a").map(seed_of, None, dict.fromkeys("zyx"))

    assert Runner(7).scope("a").map(seed_of, None, {"x": None})["x"] == many["x"]
    assert len({*many.values(), Runner(8).scope("a").seed("x"), Runner(7).scope("b").seed("x")}) == 5


def test_stored_tasks_are_not_run_again_and_a_damaged_one_is(tmp_path, monkeypatch):
    monkeypatch.setattr("sequela.runner.runner.WORTH_STORING_SECONDS", -1)
    calls = []

    def double(shared, number, seed):
        calls.append(number)
        return 2 * number

    Runner(checkpoints=Checkpoints(tmp_path)).map(double, None, {"a": 1, "b": 2})
    next(tmp_path.iterdir()).write_bytes(b"half a file")
    again = Runner(checkpoints=Checkpoints(tmp_path)).map(double, None, {"a": 1, "b": 2, "c": 3})

    assert again == {"a": 2, "b": 4, "c": 6}
    assert len(calls) == 2 + 2


def test_progress_adds_up_to_one_whatever_the_stages_claim():
    steps = []
    with open_runner(1, workers=2, progress=Share(steps.append)) as runner:
        runner.each(
            lambda job, share: job.scope("stage", share).map(seed_of, None, {"x": 0}), {"a": 0.3, "b": 5}
        )
    assert sum(steps) == pytest.approx(1)


def test_a_failure_in_a_worker_reaches_the_caller():
    with open_runner(1, workers=2) as runner, pytest.raises(ZeroDivisionError):
        runner.each(lambda job, n: job.map(lambda _, k, seed: 1 / k, None, {"x": n}), {"a": 1, "b": 0})
