import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from posecore.data.photos import load_photo
from posecore.errors import PoseError
from posecore.estimation.batch import predict
from posecore.estimation.estimator import Estimator
from posecore.models.file import load_model


@pytest.fixture(scope="module")
def model():
    return load_model()


@pytest.fixture
def place(demo_labels, tmp_path):
    """Copies demo photo `number` to `name` in tmp_path."""

    def copy(name, number=1):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(demo_labels.with_name(f"figure_{number:02}.jpg"), tmp_path / name))

    return copy


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_a_batch_gives_what_single_estimates_give_in_order(model, place, tmp_path):
    paths = [place(f"{number}.jpg", number) for number in (1, 2, 3, 10)]
    steps = []
    result = predict(tmp_path, model, progress=lambda *step: steps.append(step))
    assert [photo.path for photo in result.photos] == paths
    assert [done for stage, done, _ in steps if stage == "Estimating"] == [0, 1, 2, 3, 4]
    for photo in result.photos:
        alone = Estimator(model).estimate(load_photo(photo.path))
        np.testing.assert_array_equal(photo.poses[0].points, alone.poses[0].points)


def test_the_file_is_coco_with_scores_and_lists_photos_without_a_person(model, place, tmp_path):
    Image.new("RGB", (300, 400), "grey").save(tmp_path / "wall.png")
    predict([place("person.jpg"), tmp_path / "wall.png"], model, out=tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text())
    assert [image["file_name"] for image in written["images"]] == ["person.jpg", "wall.png"]
    [person] = written["annotations"]
    assert (len(person["bbox"]), len(person["keypoints"]), len(person["keypoint_scores"])) == (4, 39, 13)
    assert 0 < person["score"] <= 1
    assert written["categories"][0]["keypoints"] == list(model.skeleton.joints)


def test_broken_photos_are_reported_and_other_files_passed_over(model, place, tmp_path):
    good, cut = place("good.jpg"), place("cut.jpg")
    cut.write_bytes(cut.read_bytes()[:3000])
    place(".hidden.jpg")
    (tmp_path / "notes.txt").write_text("shoot at noon")
    result = predict([tmp_path, good, tmp_path / "notes.txt", tmp_path / "gone.jpg"], model)
    assert [photo.path for photo in result.photos] == [good]
    assert list(result.failures) == [cut, tmp_path / "gone.jpg"]
    assert "notes.txt" in result.notes[0]


def test_a_photo_is_recognised_without_its_suffix(model, place):
    assert predict(place("download"), model).photos[0].poses


def test_namesakes_keep_their_own_overlays_and_maps(model, place, tmp_path):
    names = ["a/x.jpg", "b/x.jpg", "b/x.png", "c/" + "é" * 120 + "1.jpg", "c/" + "é" * 120 + "2.jpg"]
    photos = [place(f"in/{name}", number) for number, name in enumerate(names, 1)]
    predict(photos, model, overlay=tmp_path / "out", maps=tmp_path / "out")
    written = files_in(tmp_path / "out")
    assert len({(tmp_path / "out" / name).read_bytes() for name in written}) == 10
    assert written[:2] == ["a/x.jpg.maps.npz", "a/x.jpg.overlay.jpg"]


def test_saved_maps_peak_at_the_estimated_joints(model, place, tmp_path):
    [photo] = predict(place("x.jpg", 2), model, maps=tmp_path).photos
    with np.load(tmp_path / "x.jpg.maps.npz") as maps:
        nose = list(maps["joints"]).index("nose")
        row, column = np.unravel_index(maps["layer2"][..., nose].argmax(), maps["layer2"].shape[:2])
        peak = maps["layer2_origin"] + maps["layer2_step"] * np.array([column, row])
        assert np.hypot(*(peak - photo.poses[0].points[nose])) < 0.2 * maps["upper_body"]
        assert maps["layer1"].shape[2] == 13


def test_a_second_run_replaces_its_results_and_does_not_take_them_for_photos(model, place, tmp_path):
    place("x.jpg")
    for _ in range(2):
        predict(tmp_path, model, out=tmp_path / "poses.json", overlay=tmp_path)
    assert files_in(tmp_path) == ["poses.json", "x.jpg", "x.jpg.overlay.jpg"]


@pytest.mark.parametrize(
    ("source", "out", "cause"),
    [
        ("labels.json", "labels.json", "one of the inputs"),
        ("labels.json", "link.json", "one of the inputs"),
        (".", "figure_01.jpg", "one of the inputs"),
        ("figure_02.jpg", "figure_01.jpg", "does not hold predictions"),
        ("figure_02.jpg", "labels.json", "does not hold predictions"),
        (".", "figure_01.jpg/poses.json", "Not a directory"),
        (".", "..", "is a folder"),
        ("figure_02.jpg", "result.jpg", "add --overlay"),
    ],
)
def test_a_bad_out_is_refused_before_any_work(model, demo_labels, tmp_path, source, out, cause):
    folder = shutil.copytree(demo_labels.parent, tmp_path / "demo")
    (folder / "link.json").symlink_to("labels.json")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(PoseError, match=cause):
        predict(folder / source, model, out=folder / out, progress=lambda *_: pytest.fail("work began"))
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("upper_body", [0, -40, float("nan"), float("inf"), 1e-9])
def test_an_impossible_upper_body_is_refused(model, place, upper_body):
    with pytest.raises(PoseError, match="upper body"):
        predict(place("x.jpg"), model, upper_body=upper_body)


def test_progress_can_cancel_and_then_nothing_is_written(model, demo_labels, tmp_path):
    steps = []

    def cancel(stage, done, total):
        if stage == "Estimating" and done:
            steps.append(done)
            raise InterruptedError

    with pytest.raises(InterruptedError):
        predict(demo_labels, model, out=tmp_path / "poses.json", progress=cancel)
    assert steps[0] == 1
    assert files_in(tmp_path) == []
