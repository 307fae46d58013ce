"""The threads and processes that keep slow work off the window's thread."""

from functools import partial
from threading import Event

import pytest
from posestudio.jobs.background import Background
from posestudio.jobs.worker import CANCELLED, Worker, is_busy, stop_jobs
from PySide6.QtCore import QObject

from posecore.running.parallel import map_with_progress

PATIENCE_MS = 60_000


@pytest.fixture
def owner(application):
    yield (owner := QObject())
    stop_jobs(owner)


def endless(started, progress):
    while True:
        progress("Waiting", 0, 1)
        started.set()


@pytest.mark.parametrize(("end", "expected"), [(Worker.cancel, [CANCELLED, 2]), (Worker.abandon, [2])])
def test_ending_a_job_leaves_the_next_one_alone(owner, qtbot, end, expected):
    worker, started, heard, stages = Worker(owner), Event(), [], []
    worker.progressed.connect(lambda stage, *_: stages.append(stage))
    worker.run_with_progress(partial(endless, started), heard.append, heard.append)
    started.wait()
    end(worker)
    worker.run_with_progress(lambda progress: progress("Next", 0, 1) or 2, heard.append, heard.append)
    qtbot.waitUntil(lambda: not is_busy(owner))
    assert heard == expected and stages == ["Next"]


def test_stopping_ends_every_job_below_its_owner(owner):
    worker, started, heard = Worker(QObject(owner)), Event(), []
    worker.run_with_progress(partial(endless, started), heard.append, heard.append)
    started.wait()
    stop_jobs(owner)
    worker.run(list, heard.append, heard.append)
    assert not is_busy(owner) and not heard


def test_a_process_is_heard_in_order_and_only_once_nothing_blocks_it(owner, qtbot):
    blockers, heard = ["curtain"], []
    background = Background(owner, is_blocked=lambda: bool(blockers), low_priority=False)
    background.progressed.connect(lambda *report: heard.append(report))
    background.start(lambda: partial(map_with_progress, abs, [-3], "Adding"), heard.append, heard.append)
    qtbot.waitUntil(lambda: len(background._messages) == 3, timeout=PATIENCE_MS)
    assert background.busy and not heard
    blockers.clear()
    qtbot.waitUntil(lambda: not background.busy)
    assert heard == [("Adding", 0, 1), ("Adding", 1, 1), [3]]
