import json
import lzma
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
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
def movenet(pose_data, tmp_path_factory):
    """The path of MoveNet Lightning. Copy it to move or change it."""
    pytest.importorskip("onnxruntime")
    path = tmp_path_factory.mktemp("network") / "lightning.onnx"
    path.write_bytes(lzma.decompress((pose_data / "peers/movenet-lightning.onnx.xz").read_bytes()))
    return path


@pytest.fixture(scope="session")
def demo_labels():
    """The path of the demo set's labels.json, which lies beside its photos. Copy the folder to change it."""
    from posecore.demo import demo_folder

    return demo_folder() / "labels.json"


@pytest.fixture(scope="session")
def paper_model(demo_labels):
    """A tiny model of the paper's preset, with all three layers."""
    import posecore

    return posecore.train(demo_labels, "paper", layers=3, trees=8, depth=6, views=24)


@pytest.fixture(scope="session")
def spoil_json():
    """Makes a strategy: `data` with one value, at any depth, replaced, dropped or doubled."""
    numbers = [0, -1, 1, 2, 0.5, 300, 1e-320, 1e308, 10**30, 10**400, float("nan"), float("inf")]
    texts = ["", "x", "1", "../up", "a\0b", "\ud800", "=1+1", "<b>", "\x1b[2J", "x" * 300]
    odd = st.sampled_from([None, True, [], {}, [[]], [None], {"name": 1}, *numbers, *texts])

    @st.composite
    def spoilt(draw, data):
        if not (isinstance(data, list | dict) and data) or draw(st.integers(0, 7)) == 7:
            return draw(odd)
        copy, key = (
            data.copy(),
            draw(st.sampled_from(list(data if isinstance(data, dict) else range(len(data))))),
        )
        match draw(st.integers(0, 11)):
            case 10:
                del copy[key]
            case 11 if isinstance(copy, list):
                copy.append(copy[key])
            case _:
                copy[key] = draw(spoilt(copy[key]))
        return copy

    return spoilt


@pytest.fixture(scope="session")
def refusal():
    """What a reader of `posecore` says against each path, with 400 MB and 30 CPU seconds to spare."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's limit on memory")
    program = """
import resource, sys, posecore
read = getattr(posecore, sys.argv[1])
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + (400 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[2:]:
    try:
        read(path)
    except posecore.PoseError as error:
        assert not isinstance(error.__cause__, MemoryError), path
        print(error)
"""
    return lambda reader, *paths: subprocess.check_output(
        [sys.executable, "-c", program, reader, *paths], text=True
    ).splitlines()


class DaskCluster:
    """`dask scheduler` and `dask worker` processes on loopback, in a folder that holds no photo."""

    LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        self.address = None
        while self.address is None:
            assert self.scheduler.poll() is None
            time.sleep(0.05)
            with suppress(OSError, ValueError):
                self.address = json.loads((folder / "scheduler.json").read_text())["address"]

    def staff(self, count, **environment):
        """Start workers until there are `count`. No nanny restarts one that is killed."""
        from distributed import Client

        while len(self.workers) < count:
            options = ("--no-nanny", "--nthreads", "1", "--local-directory", ".")
            self.workers.append(self._start("worker", self.address, *options, **environment))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=120)
        return self

    def kill_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()

    def close(self):
        while self.workers:
            self.kill_worker()
        self.scheduler.kill()
        self.scheduler.wait()

    def _start(self, *words, **environment):
        command = [sys.executable, "-m", "dask", *words, *self.LOOPBACK]
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | environment)


@pytest.fixture
def empty_cluster(tmp_path_factory):
    """A scheduler of the test's own, without workers."""
    pytest.importorskip("distributed")
    cluster = DaskCluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture(scope="module")
def lasting_cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    cluster = DaskCluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(lasting_cluster):
    """A scheduler with two workers."""
    return lasting_cluster.staff(2)


@pytest.fixture
def closed_address():
    """A port on loopback that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session")
def demo_detector(demo_labels):
    """A small people detector for the demo set's figures, trained without backgrounds."""
    import posecore
    from posecore.detect.training import DetectorSettings, train_detector

    labels = posecore.read_labels(demo_labels)
    labels.photos = labels.photos[4:]
    return train_detector([labels], settings=DetectorSettings(positives=160, views=120))
