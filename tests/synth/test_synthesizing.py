import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import posecore
from posecore import PoseError
from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto
from posecore.data.mask import Mask
from posecore.data.photos import content_hash
from posecore.data.pose import Pose


@pytest.fixture
def labels(studio, tmp_path):
    return studio.labels(tmp_path / "real", 2)


@pytest.fixture
def scenery(tmp_path):
    (tmp_path / "scenery").mkdir()
    Image.new("RGB", (50, 40)).save(tmp_path / "scenery/night.png")
    return tmp_path / "scenery"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_the_command_writes_marked_photos_and_lists_who_was_skipped(labels, tmp_path):
    real = tmp_path / "real"
    (real / "broken.png").write_text("no photo")
    armless = labels.photos[1].poses[0].points.copy()
    armless[1:3] = np.nan
    labels.photos[1].poses = [Pose(armless)]
    labels.photos.append(LabelledPhoto(real / "broken.png", labels.photos[0].poses))
    write_labels(labels, real / "labels.json")

    words = ["synthesize", real / "labels.json", "--out", tmp_path / "out", "--count", "5", "--animate"]
    done = subprocess.run([sys.executable, "-m", "posecore.cli", *words], capture_output=True, text=True)
    assert done.returncode == 0
    assert "1.png, person 1: both shoulders" in done.stderr
    assert "broken.png, person 1: not a JPEG" in done.stderr
    assert "Made 5 photos from 1 person; skipped 2." in done.stderr
    made = posecore.read_labels(tmp_path / "out/labels.json").photos
    assert [photo.synthetic_from for photo in made] == [content_hash(real / "0.png")] * 5
    assert len({content_hash(photo.path) for photo in made}) == 5


def test_a_seed_gives_the_same_photos_on_any_number_of_cores(labels, tmp_path, monkeypatch):
    for name, threads, seed in (("one", "1", 3), ("two", "2", 3), ("other", "2", 4)):
        monkeypatch.setenv("POSE_THREADS", threads)
        posecore.synthesize(labels, tmp_path / name, 4, animate=True, seed=seed)
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    assert set(contents(tmp_path / "one").values()).isdisjoint(contents(tmp_path / "other").values())


def test_two_cores_remove_two_people_at_once(labels, tmp_path, monkeypatch):
    both = threading.Barrier(2, timeout=30)

    def meet(picture, *_):
        both.wait()
        return picture

    monkeypatch.setenv("POSE_THREADS", "2")
    monkeypatch.setattr("posecore.synth.subject.without_person", meet)
    assert posecore.synthesize(labels, tmp_path / "out", 2).people == 2


def test_a_scheduler_gives_the_same_photos(labels, scenery, tmp_path, lasting_cluster):
    for name, scheduler in (("here", None), ("there", lasting_cluster.staff(1).address)):
        options = {"animate": True, "backgrounds": scenery, "moved": 0.5, "scheduler": scheduler}
        posecore.synthesize(labels, tmp_path / name, 6, **options)
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_a_stored_mask_is_used_in_place_of_the_automatic_one(studio, labels, scenery, tmp_path):
    _, (pose,), (mask,) = studio.shoot()
    mask[50:80, 40:120] = True
    labels.photos = [replace(labels.photos[0], poses=[replace(pose, mask=Mask.of(mask))])]
    (made,) = posecore.synthesize(labels, tmp_path / "out", 1, backgrounds=scenery).photos
    assert studio.is_green(posecore.load_photo(made.path)).sum() > 300


def test_a_large_photo_is_shrunk_with_its_labels(studio, labels, scenery, tmp_path):
    photo = labels.photos[0]
    Image.open(photo.path).resize((1920, 2280)).save(photo.path, compress_level=0)
    labels.photos = [replace(photo, poses=[Pose(12 * photo.poses[0].points + 5.5)])]
    (made,) = posecore.synthesize(labels, tmp_path / "out", 1, backgrounds=scenery).photos
    columns, rows = np.rint(made.poses[0].points).astype(int).T
    assert max(made.size) < 700
    assert (posecore.load_photo(made.path)[rows, columns].max(axis=1) > 10).all()


def test_held_out_and_synthetic_photos_are_not_copied(studio, tmp_path):
    labels = studio.labels(tmp_path, 4)
    (tmp_path / "again.png").write_bytes((tmp_path / "1.png").read_bytes())
    labels.photos.append(replace(labels.photos[1], path=tmp_path / "again.png"))
    labels.photos[1].split, labels.photos[2].split, labels.photos[3].synthetic_from = (
        "validation",
        "test",
        "a",
    )
    made = posecore.synthesize(labels, tmp_path / "out", 4).photos
    assert {photo.synthetic_from for photo in made} == {content_hash(tmp_path / "0.png")}


def test_only_an_untouched_earlier_output_is_replaced(labels, scenery, tmp_path):
    out = tmp_path / "out"
    posecore.synthesize(labels, out, 2, backgrounds=scenery)
    posecore.synthesize(labels, out, 1, backgrounds=scenery)
    with pytest.raises(PoseError, match="holds the inputs"):
        posecore.synthesize(labels, out, 1, backgrounds=out)
    (out / "mine.txt").write_text("notes")
    before = contents(out)
    assert len(before) == 3
    for target, cause in (
        (out, "other files"),
        (tmp_path / "real", "inputs"),
        (out / "mine.txt", "is a file"),
    ):
        with pytest.raises(PoseError, match=cause):
            posecore.synthesize(labels, target, 1)
    assert contents(out) == before


def test_a_cancelled_run_leaves_nothing(labels, scenery, tmp_path):
    def cancel(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        posecore.synthesize(labels, tmp_path / "out", 4, backgrounds=scenery, progress=cancel)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["real", "scenery"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"count": 0}, "count must be from 1"),
        ({"count": 10**9}, "count must be from 1"),
        ({"sigmas": float("nan")}, "standard deviations"),
        ({"seed": -1}, "seed must be"),
        ({"reshape": False}, "nothing would change"),
        ({"clips": ["walk.bvh"]}, "only to animate"),
        ({"backgrounds": "nowhere"}, "nowhere"),
    ],
)
def test_bad_options_are_named(labels, tmp_path, options, cause):
    with pytest.raises(PoseError, match=cause):
        posecore.synthesize(labels, tmp_path / "out", **{"count": 1} | options)
    assert not (tmp_path / "out").exists()


def test_when_nobody_can_be_used_the_reason_is_given(labels, tmp_path):
    for photo in labels.photos:
        photo.poses = [Pose(photo.poses[0].points / 4)]
    with pytest.raises(PoseError, match=r"Nobody could be used.*too small"):
        posecore.synthesize(labels, tmp_path / "out", 3)
