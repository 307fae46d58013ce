import subprocess
import sys

import pytest

WRAPPED = """
    try:
        raise KeyboardInterrupt
    except KeyboardInterrupt as error:
        raise SystemError from error
"""
SWALLOWED = """
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
    for _ in range(1000):
        time.sleep(0.01)
"""
STARTING_A_THREAD = """
    import concurrent.futures, threading
    start, pool = threading.Thread.start, concurrent.futures.ThreadPoolExecutor(1)
    threading.Thread.start = lambda thread: (start(thread), signal.default_int_handler(signal.SIGINT, None))
    pool.submit(int)
"""
HOLDING_A_LOCK = """
    import os, threading
    from posecore.running.parallel import parallel_map
    os.environ["POSE_THREADS"], interrupts.GRACE_SECONDS = "2", 0.1
    lock, both = threading.Lock(), threading.Barrier(2)
    lock.acquire()

    def job(_):
        both.wait()
        if threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)
        lock.acquire()

    parallel_map(job, range(2))
"""


def run(body, handler="default_int_handler"):
    start = f"""
import ctypes, signal, time
from posecore.cli import interrupts
signal.signal(signal.SIGINT, signal.{handler})
with interrupts.stopping_quietly():"""
    return subprocess.run([sys.executable, "-c", start + body], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("body", [WRAPPED, SWALLOWED], ids=["wrapped", "swallowed"])
def test_ctrl_c_inside_compiled_code_stops_without_a_traceback(body):
    result = run(body)
    assert (result.returncode, result.stderr) == (130, "")


def test_ctrl_c_while_a_pool_starts_its_thread_still_ends_the_program():
    assert run(STARTING_A_THREAD).returncode == 130


def test_ctrl_c_that_leaves_a_lock_held_still_ends_the_program():
    result = run(HOLDING_A_LOCK)
    assert (result.returncode, result.stderr) == (130, "")


def test_a_background_job_goes_on_ignoring_ctrl_c():
    assert run(" signal.raise_signal(signal.SIGINT)", "SIG_IGN").returncode == 0


def test_other_errors_are_not_hidden():
    assert "ZeroDivisionError" in run(" 1 / 0").stderr
