"""A real scheduler and real worker processes, on loopback."""

import lzma
import operator
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import posecore
from posecore.cli import app
from posecore.errors import PoseError
from posecore.estimation.batch import predict
from posecore.models.file import save_model
from posecore.running.cluster import connect

TINY = {"preset": "paper", "trees": 8, "depth": 4, "views": 10}


@pytest.fixture
def photos(demo_labels, tmp_path, monkeypatch):
    """A relative path, which leads nowhere from the workers' folder."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(demo_labels.parent, Path("photos"))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def run(*words):
    return subprocess.run([sys.executable, "-m", "posecore.cli", *words], capture_output=True, text=True)


def test_a_batch_writes_the_local_files_and_reports_the_same_broken_photos(cluster, photos):
    (photos / "cut.jpg").write_bytes((photos / "figure_01.jpg").read_bytes()[:3000])
    (photos / "text.png").write_text("shoot at noon")
    names = ["figure_01.jpg", "cut.jpg", "figure_02.jpg", "gone.jpg", "text.png", "figure_03.jpg"]

    def batch(folder, *options):
        outputs = ["--out", f"{folder}/poses.json", "--overlay", folder, "--maps", folder]
        return run("predict", *(photos / name for name in names), *outputs, *options)

    here, there = batch("here"), batch("there", "--scheduler", cluster.address)
    assert here.returncode == there.returncode == 1
    assert "3 of 6 photos; 3 failed" in there.stderr
    assert here.stderr.splitlines()[-4:-1] == there.stderr.splitlines()[-4:-1]
    assert len(contents("here")) == 7 and contents("here") == contents("there")


def test_a_batch_survives_a_worker_killed_half_way(cluster, photos):
    steps, maps, photos = [], {}, sorted(photos.glob("*.jpg"))[:12]

    def progress(stage, done, total):
        steps.append(done)
        if done == total // 2:
            cluster.kill_worker()

    def each(path, estimate):
        maps[path] = estimate.layers[-1].values

    predict(photos, out="there.json", scheduler=cluster.address, each=each, progress=progress)
    assert steps == list(range(13)) and len(cluster.workers) == 1
    predict(
        photos,
        out="here.json",
        each=lambda path, estimate: np.testing.assert_array_equal(maps[path], estimate.layers[-1].values),
    )
    assert Path("there.json").read_bytes() == Path("here.json").read_bytes()


@pytest.mark.parametrize("base", ["bundled", "movenet-lightning.onnx"])
def test_a_model_on_a_base_finds_the_same_people_as_here(cluster, photos, request, base):
    if base != "bundled":
        pytest.importorskip("onnxruntime")
        packed = request.getfixturevalue("pose_data") / f"peers/{base}.xz"
        Path(base).write_bytes(lzma.decompress(packed.read_bytes()))
    labels = posecore.read_labels(photos / "labels.json")
    labels.photos = labels.photos[:5]
    model = posecore.train(labels, "quick", base=base, layers=1, trees=8, depth=2, views=10)
    assert model.base
    for folder, scheduler in (("here", None), ("there", cluster.address)):
        for people in (False, True):
            options = {"out": f"{folder}/{people}.json", "maps": f"{folder}/{people}", "people": people}
            assert predict(labels.photos[0].path, model, scheduler=scheduler, **options).photos[0].poses
    assert len(contents("here")) == 4 and contents("here") == contents("there")


def test_a_training_gives_the_local_file_also_when_a_worker_is_killed_half_way(cluster, photos):
    def progress(stage, done, total):
        if stage == "Layer 1" and done >= total // 2 and len(cluster.workers) == 2:
            cluster.kill_worker()

    options = [word for name, value in TINY.items() for word in (f"--{name}", str(value))]
    labels = photos / "labels.json"
    save_model(posecore.train(labels, **TINY), "here.posemodel")
    result = run("train", labels, "--out", "there.posemodel", *options, "--scheduler", cluster.address)
    assert result.returncode == 0, result.stderr
    save_model(
        posecore.train(labels, **TINY, scheduler=cluster.address, progress=progress), "killed.posemodel"
    )
    assert len(cluster.workers) == 1
    assert len({Path(f"{name}.posemodel").read_bytes() for name in ("here", "there", "killed")}) == 1


def test_only_a_few_items_are_away_at_a_time_and_results_keep_their_order(cluster):
    away, most = set(), []

    def pack(item):
        away.add(item)
        most.append(len(away))
        return item

    def finish(item, result):
        away.remove(item)
        return result

    with connect(cluster.address) as workers:
        assert workers.map(operator.mul, 3, range(60), finish, pack) == list(range(0, 180, 3))
    assert max(most) == 4


def test_a_cancelled_or_failed_job_leaves_the_cluster_usable(cluster):
    def cancel(item, result):
        raise InterruptedError

    with pytest.raises(InterruptedError), connect(cluster.address) as workers:
        workers.map(operator.mul, 3, range(60), cancel)
    with connect(cluster.address) as workers:
        with pytest.raises(PoseError, match="a task failed: ZeroDivisionError"):
            workers.map(operator.truediv, 1, [0], lambda item, result: result)
        assert workers.map(operator.add, (1,), [(2,), ("x",)], lambda item, result: result) == [
            (1, 2),
            (1, "x"),
        ]


def test_workers_that_are_missing_or_run_other_code_are_an_error(empty_cluster, photos):
    with pytest.raises(PoseError, match="no workers; start one with `dask worker tcp://127"):
        predict(photos, scheduler=empty_cluster.address)
    other = shutil.copytree(Path(posecore.__file__).parent, Path("other/posecore").absolute())
    (other / "estimation/estimator.py").write_text("")
    empty_cluster.staff(1, PYTHONPATH=str(other.parent))
    with pytest.raises(PoseError, match="another version"):
        predict(photos, scheduler=empty_cluster.address)


@pytest.mark.parametrize(("lost", "cause"), [("worker", "every worker has gone"), ("scheduler", "was lost")])
def test_losing_the_cluster_ends_the_job(empty_cluster, monkeypatch, lost, cause):
    def finish(item, result):
        monkeypatch.setattr("posecore.running.cluster.PATIENCE_SECONDS", 2)
        (empty_cluster.workers[0] if lost == "worker" else empty_cluster.scheduler).kill()

    with pytest.raises(PoseError, match=cause), connect(empty_cluster.staff(1).address) as workers:
        workers.map(operator.mul, 3, range(60), finish)


@pytest.mark.parametrize("command", [("predict",), ("train", "--preset", "paper")])
def test_an_unreachable_scheduler_is_named_and_nothing_is_written(
    closed_address, photos, command, monkeypatch
):
    pytest.importorskip("distributed")
    monkeypatch.setattr("posecore.running.cluster.CONNECT_SECONDS", 0.2)
    words = [*command, str(photos / "labels.json"), "--out", "out", "--scheduler", closed_address]
    with pytest.raises(PoseError, match=f"{closed_address}: no scheduler answers"):
        CliRunner().invoke(app, words, catch_exceptions=False)
    assert list(Path().iterdir()) == [photos]


@pytest.mark.parametrize(
    "address", ["", " ", "127.0.0.1", "tcp://127.0.0.1:", "127.0.0.1:99999", "http://127.0.0.1:1/status"]
)
def test_what_is_no_address_is_refused(address):
    pytest.importorskip("distributed")
    with pytest.raises(PoseError, match="not a scheduler's address"), connect(address):
        pass


@pytest.mark.parametrize("preset", ["quick", "balanced", "best"])
def test_boosting_stays_on_one_machine(demo_labels, closed_address, preset):
    with pytest.raises(PoseError, match="one machine"):
        posecore.train(demo_labels, preset, scheduler=closed_address)


def test_only_a_scheduler_needs_the_extra(photos, closed_address, monkeypatch):
    for name in ("dask", "distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    assert predict(photos / "figure_01.jpg").photos[0].poses
    with pytest.raises(PoseError, match=r'pip install "\.\[cluster\]"'):
        predict(photos, scheduler=closed_address)
