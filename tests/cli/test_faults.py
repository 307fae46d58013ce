"""Whatever stops a command, what it wrote before stays whole, and one line names the cause."""

import ctypes
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")

TINY = "--preset quick --base none --layers 1 --trees 8 --depth 2 --views 10"
WRITERS = {
    "file": "convert demo/labels.json out/labels.json --to coco",
    "folder": "convert demo/labels.json out/yolo --to yolo",
    "predictions": "predict demo/figure_01.jpg demo/figure_02.jpg --out out/poses.json",
    "model": f"train demo/labels.json --out out/mine.posemodel {TINY}",
    "synthetic": "synthesize demo/labels.json --out out/more --count 2",
}
FULL_DISK = "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
# The signal for that limit, which Python ignores, ends the process in the middle of the write.
KILL = f"""{FULL_DISK}
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"""
CTRL_C = """
signal.signal(signal.SIGINT, signal.default_int_handler)
presses = [signal.SIGINT]
cli.terminal._log_lines = lambda: lambda stage, done, total: (
    done and stage != "Reading labels" and presses and os.kill(os.getpid(), presses.pop())
)"""
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


@pytest.fixture
def run(demo_labels, tmp_path):
    shutil.copytree(demo_labels.parent, tmp_path / "demo")
    (tmp_path / "out").mkdir()

    def run(command, fault="", **options):
        if command.startswith("synthesize"):
            pytest.importorskip("igl")
        program = f"import os, resource, signal\nfrom posecore import cli\n{fault}\ncli.main()"
        words = [sys.executable, "-B", "-c", program, *command.split()]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run(words, cwd=tmp_path, text=True, **options)

    return run


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def last_words(result):
    assert result.returncode == 1 and "Traceback" not in result.stderr
    return result.stderr.splitlines()[-1]


def heed_permissions():
    """Root writes anywhere, unless it gives that up. For anyone else this does nothing."""
    ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)


@pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
def test_a_full_disk_or_a_kill_leaves_the_earlier_result(run, tmp_path, command):
    assert run(command).returncode == 0
    before = contents(tmp_path)
    message = last_words(run(command, FULL_DISK))
    assert "out/" in message and message.endswith("File too large")
    assert contents(tmp_path) == before
    assert run(command, KILL).returncode == -signal.SIGXFSZ
    assert {path: held for path, held in contents(tmp_path).items() if ".part" not in str(path)} == before


@pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
def test_a_read_only_folder_is_named(run, tmp_path, command):
    (tmp_path / "out").chmod(0o555)
    if subprocess.call(["test", "-w", tmp_path / "out"], preexec_fn=heed_permissions) == 0:
        pytest.skip("this user can write anywhere")
    message = last_words(run(command, preexec_fn=heed_permissions))
    assert "out" in message and message.endswith("Permission denied")


def test_a_read_only_file_is_not_replaced(run, tmp_path):
    (kept := tmp_path / "out/labels.json").write_text("mine")
    kept.chmod(0o444)
    if subprocess.call(["test", "-w", kept], preexec_fn=heed_permissions) == 0:
        pytest.skip("this user can write anywhere")
    assert last_words(run(WRITERS["file"], preexec_fn=heed_permissions)).endswith("labels.json: is read-only")
    assert kept.read_text() == "mine"


def test_a_full_disk_behind_the_output_is_named(run):
    with Path("/dev/full").open("w") as full:
        result = run("evaluate demo/labels.json --predictions demo/labels.json --json", stdout=full)
    assert last_words(result) == "Error: the output: No space left on device"


@pytest.mark.parametrize(
    "command",
    [
        "predict demo --out out/poses.json",
        "evaluate demo/labels.json --plots out/plots",
        "check demo/labels.json",
        "synthesize demo/labels.json --out out/more --count 48",
        WRITERS["folder"],
    ],
    ids=lambda command: command.split()[0],
)
def test_ctrl_c_stops_a_command_and_leaves_nothing(run, tmp_path, command, monkeypatch):
    monkeypatch.setenv("POSE_THREADS", "2")
    before = contents(tmp_path)
    result = run(command, CTRL_C)
    assert (result.returncode, result.stdout, result.stderr) == (130, "", "")
    assert contents(tmp_path) == before


def test_predicting_loads_no_library_of_another_feature(run):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    loaded = set(run(WRITERS["predictions"], listing).stdout.split())
    assert "numba" in loaded
    assert not loaded & {"onnxruntime", "distributed", "igl", "skimage", "scipy.spatial", "scipy.ndimage"}
    assert not loaded & {f"posecore.{name}" for name in ("synth", "body", "training", "detect.training")}
