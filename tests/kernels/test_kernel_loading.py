import os
import subprocess
import sys

import pytest

KERNELS = """
import sys, numba, numpy as np
from posecore.kernels.loading import stored

@stored
@numba.njit
def ramp(count):
    return np.arange(count)

@stored
@numba.njit
def last(count):
    return ramp(count)[-1]

exec(sys.argv[1])
"""


def test_a_stored_kernel_runs_without_the_compiler_which_still_works_on_a_full_disk(tmp_path):
    pytest.importorskip("resource")
    (script := tmp_path / "kernels.py").write_text(KERNELS)

    def run(code):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-B", script, code], env=environment, text=True)

    assert run("print(ramp(3))") == "[0 1 2]\n"
    again = """
print(ramp(3), len(ramp.stats.cache_hits), "scipy.linalg" in sys.modules)
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
print(last(5))"""
    assert run(again) == "[0 1 2] 1 False\n4\n"
