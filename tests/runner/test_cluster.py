import os
import signal
import socket
import time

import pytest
from pandas.testing import assert_frame_equal

import sequela
from sequela.runner.runner import open_runner
from tests.spreadsheets import BINARY, SCORE, spreadsheet, study

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def scheduler():
    """A real scheduler and two worker processes, all on loopback."""
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_gives_the_local_results(scheduler):
    keys, data = study(SCORE, BINARY), spreadsheet(120)
    there, here = sequela.run(keys, data, scheduler=scheduler), sequela.run(keys, data)

    assert_frame_equal(there.predictions, here.predictions, check_exact=True)
    assert there.facts["outcomes"] == here.facts["outcomes"]


def test_killing_a_worker_loses_nothing(scheduler, tmp_path):
    def square(marker, number, seed):
        time.sleep(0.05)
        if number == 5 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return number**2

    with open_runner(1, scheduler=scheduler) as runner:
        squares = runner.map(square, tmp_path / "killed", {str(k): k for k in range(12)})
    assert (tmp_path / "killed").exists()
    assert list(squares.values()) == [k**2 for k in range(12)]


def test_an_unreachable_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr("sequela.runner.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # The port is held, but nothing listens.
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(sequela.InputError, match="No Dask scheduler answers"):
            sequela.run(study(SCORE), spreadsheet(60), scheduler=address)
