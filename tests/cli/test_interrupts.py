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
    signal.signal(signal.SIGINT, signal.default_int_handler)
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


def run(body):
    start = "import ctypes, signal, time\nfrom posecore.cli import stopping_quietly\nwith stopping_quietly():"
    return subprocess.run([sys.executable, "-c", start + body], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("body", [WRAPPED, SWALLOWED], ids=["wrapped", "swallowed"])
def test_ctrl_c_inside_compiled_code_stops_without_a_traceback(body):
    result = run(body)
    assert (result.returncode, result.stderr) == (130, "")


def test_ctrl_c_while_a_pool_starts_its_thread_still_ends_the_program():
    assert run(STARTING_A_THREAD).returncode == 130


def test_other_errors_are_not_hidden():
    assert "ZeroDivisionError" in run(" 1 / 0").stderr
