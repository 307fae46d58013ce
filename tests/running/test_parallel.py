import threading

import pytest

from posecore.running.parallel import parallel_map, slices


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("POSE_THREADS", "3")


def test_jobs_run_at_once_and_results_keep_their_order():
    together = threading.Barrier(3, timeout=20)
    assert parallel_map(lambda job: (together.wait(), job)[1], range(3)) == [0, 1, 2]


def test_nested_maps_do_not_wait_for_each_other():
    assert parallel_map(lambda n: sum(parallel_map(abs, range(-n, 0))), range(6)) == [0, 1, 3, 6, 10, 15]


def test_an_error_on_any_thread_reaches_the_caller():
    for broken in range(6):
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda job: 1 / job, range(-broken, 6))


def test_an_error_is_raised_only_when_no_job_is_running(monkeypatch):
    monkeypatch.setenv("POSE_THREADS", "2")
    caller, both, finished = threading.current_thread(), threading.Barrier(2, timeout=60), []

    def job(_):
        both.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        threading.Event().wait(0.1)
        finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        parallel_map(job, range(2))
    assert finished


def test_slices_cover_everything_once():
    assert [list(range(5))[part] for part in slices(5, 3)] == [[0], [1, 2], [3, 4]]
