from functools import partial
from queue import Queue

from posecore.running.process import BackgroundProcess


def test_an_unexpected_error_in_the_background_is_told_and_its_traceback_logged(caplog):
    told = Queue()
    BackgroundProcess(partial(divmod, 1), told.put)
    assert told.get(timeout=120).message.startswith("Unexpected error: TypeError")
    assert "Traceback" in caplog.text and "child.py" in caplog.text
