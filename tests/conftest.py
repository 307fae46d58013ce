import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from platformdirs import user_cache_path

# Set on import: Qt and child processes read these before any fixture runs.
HOME = tempfile.TemporaryDirectory(prefix="pose-studio-tests-", ignore_cleanup_errors=True)
# Kernels keep their real cache, or every run would compile them again.
os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("pose-studio", appauthor=False)))
os.environ["QT_QPA_PLATFORM"] = "offscreen"
for kind in ("CONFIG", "CACHE", "DATA", "STATE"):
    os.environ[f"XDG_{kind}_HOME"] = str(Path(HOME.name, kind.lower()))

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("repeatable")


def pytest_unconfigure():
    HOME.cleanup()


@pytest.fixture(scope="session")
def pose_data():
    """The folder of real photos and labels."""
    if not os.environ.get("POSE_DATA"):
        pytest.skip("POSE_DATA is not set")
    folder = Path(os.environ["POSE_DATA"]).resolve()
    assert folder.is_dir(), f"POSE_DATA is not a folder: {folder}"
    return folder


@pytest.fixture(scope="session")
def demo_labels():
    """The path of the demo set's labels.json, which lies beside its photos. Copy the folder to change it."""
    from posecore.demo import demo_folder

    return demo_folder() / "labels.json"
