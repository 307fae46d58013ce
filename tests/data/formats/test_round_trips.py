import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from posecore.data.formats import FORMATS, read_labels, write_labels
from posecore.data.formats.registry import Holds
from posecore.data.labels import SPLITS, LabelledPhoto, LabelSet
from posecore.data.photos import load_photo
from posecore.data.pose import Pose
from posecore.data.sides import facing_camera
from posecore.data.skeleton import BUILT_IN, Skeleton, load_skeleton
from posecore.errors import PoseError

ODD = Skeleton("custom", ("=SUM(A1)", 'Ärmel "<&>", 2;', "left_hem", "right_hem"), (1, -1, 1, 1))
NAMES = ["a.jpg", "a.png", "été 12.jpg", "-2 & <b>,'x'.jpg", "images/#写真.jpg"]


@st.composite
def poses(draw, joints, whole_pixels):
    coordinate = st.integers(0, 120) if whole_pixels else st.floats(0, 120)
    points = np.array(
        draw(st.lists(st.tuples(coordinate, coordinate), min_size=joints, max_size=joints)), float
    )
    flags = np.array(draw(st.lists(st.integers(0, 2), min_size=joints, max_size=joints).filter(any)))
    points[flags == 0] = np.nan
    box = draw(st.none() | st.tuples(*[st.integers(1, 60)] * 4))
    return Pose(points, occluded=flags == 1, box=box)


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("with_photos", [True, False])
@settings(max_examples=12)
@given(data=st.data())
def test_each_format_gives_back_what_it_can_hold(save_photo, to, with_photos, data):
    form = FORMATS[to]
    skeletons = [load_skeleton(form.skeleton)] if form.skeleton else [ODD, *map(load_skeleton, BUILT_IN)]
    skeleton = data.draw(st.sampled_from(skeletons))
    people = st.lists(poses(len(skeleton), to == "fashionpose"), min_size=1, max_size=1 if to == "lsp" else 2)
    with tempfile.TemporaryDirectory() as temporary:
        photos = []
        for name in data.draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True)):
            path, split = Path(temporary, name), data.draw(st.sampled_from(SPLITS))
            photos.append(LabelledPhoto(path, data.draw(people), split, size=(160, 120)))
            if with_photos:
                save_photo(path, len(photos))
        write_labels(LabelSet(skeleton, photos), Path(temporary, "out"), to)
        back = read_labels(Path(temporary, "out"))

        assert back.skeleton.joints == skeleton.joints
        assert len(back.photos) == len(photos)
        for photo in photos:
            found = [other for other in back.photos if alike(photo, other, to, skeleton)]
            assert found
            if form.suffix:
                assert photo.path in [other.path for other in found]
            elif with_photos:
                assert (
                    min(np.abs(load_photo(o.path) - load_photo(photo.path).astype(int)).mean() for o in found)
                    < 3
                )


def alike(photo, other, to, skeleton):
    holds = FORMATS[to].holds
    if len(photo.poses) != len(other.poses) or other.split != (
        photo.split if Holds.SPLITS in holds else None
    ):
        return False
    tolerance = 1e-5 if to == "yolo" else 0
    return all(
        np.allclose(
            facing_camera(a.points, skeleton) if to == "fashionpose" else a.points,
            b.points,
            0,
            tolerance,
            True,
        )
        and (b.occluded == a.occluded * (Holds.OCCLUSION in holds)).all()
        and (Holds.BOXES not in holds or a.box is None or np.allclose(a.box, b.box, 0, tolerance))
        for a, b in zip(photo.poses, other.poses, strict=True)
    )


@pytest.mark.parametrize("to", FORMATS)
def test_an_export_keeps_or_reports_each_mark(labels, standing, tmp_path, to):
    labels.photos[0].poses = [standing(occluded=np.arange(13) == 3, sides_assumed=True)]
    labels.photos[1] = replace(labels.photos[1], poses=[], nobody=True)
    notes = " ".join(write_labels(labels, tmp_path / "out", to))
    back = read_labels(tmp_path / "out").photos
    assert back[0].poses[0].occluded.any() != ("cannot hold 1 occlusion mark" in notes)
    assert any(photo.nobody for photo in back) != ('cannot hold 1 "nobody here" mark' in notes)
    assert ("only assumed, as facing the camera, for 1 person" in notes) == (to != "fashionpose")


@pytest.mark.parametrize("to", FORMATS)
def test_an_empty_export_reads_back(tmp_path, to):
    write_labels(LabelSet(load_skeleton(), []), tmp_path / f"out{FORMATS[to].suffix or ''}", to)
    if to == "labelme":  # No photo, so no file.
        assert not list(tmp_path.rglob("*.json"))
    else:
        assert read_labels(next(tmp_path.iterdir())).photos == []


def test_pycocotools_agrees_with_the_export(labels, standing, tmp_path):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    labels.skeleton = load_skeleton("coco")
    for photo in labels.photos:
        photo.poses = [standing("coco", occluded=np.arange(17) == 5), standing("coco", x=110)]
    write_labels(labels, tmp_path / "out.json")
    coco = COCO(tmp_path / "out.json")
    first = coco.loadAnns(coco.getAnnIds(imgIds=1))[0]
    assert first["keypoints"][15:21] == [50, 30, 1, 30, 30, 2]
    assert coco.loadImgs(1) == [{"id": 1, "file_name": "photos/1.jpg", "width": 160, "height": 120}]
    assert min(min(link) for link in coco.cats[1]["skeleton"]) == 1

    results = [
        {
            "image_id": n,
            "category_id": 1,
            "score": 1,
            "keypoints": np.c_[pose.points, np.ones(17)].ravel().tolist(),
        }
        for n, photo in enumerate(labels.photos, 1)
        for pose in photo.poses
    ]
    scorer = COCOeval(coco, coco.loadRes(results), "keypoints")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    assert scorer.stats[0] == pytest.approx(1)


def test_yolo_stays_within_the_range_that_ultralytics_accepts(labels, standing, tmp_path):
    labels.photos[0].poses = [standing(x=150, box=(130, -5, 50, 140))]
    labels.photos[1].split = "validation"
    notes = write_labels(labels, out := tmp_path / "out", "yolo")
    row = np.loadtxt(out / "labels/train/1.txt")
    fractions = np.r_[row[1:5], row[5:].reshape(13, 3)[:, :2].ravel()]
    assert 0 <= fractions.min() <= fractions.max() <= 1
    assert "YOLO pose cannot hold 2 joints outside the photo." in notes
    settings = yaml.safe_load((out / "data.yaml").read_text())
    assert (settings["kpt_shape"], settings["flip_idx"][:5]) == ([13, 3], [0, 2, 1, 4, 3])
    assert (out / settings["val"] / "2.jpg").is_file()


def test_fashionpose_has_left_on_the_viewers_left(labels, tmp_path):
    write_labels(labels, tmp_path / "index.txt", "fashionpose")
    words = (tmp_path / "index.txt").read_text().split()
    assert [words[0], *words[6:13]] == ["photos/1.jpg", "13", "41", "16", "31", "30", "51", "30"]


def test_lsp_gets_upright_pixels_because_matlab_ignores_exif(labels, save_photo, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    save_photo(labels.photos[0].path, exif=exif)
    write_labels(labels, tmp_path / "out", "lsp")
    with Image.open(tmp_path / "out/images/im0001.jpg") as copy:
        assert (copy.size, copy.getexif().get(0x0112)) == ((120, 160), None)


def test_no_cell_of_a_csv_is_a_formula(tmp_path):
    photo = LabelledPhoto(tmp_path / "=cmd().jpg", [Pose(np.ones((4, 2)))])
    write_labels(LabelSet(ODD, [photo]), tmp_path / "out.csv", "deeplabcut")
    text = (tmp_path / "out.csv").read_text()
    assert ",'=SUM(A1)," in text
    assert "\n./=cmd().jpg," in text


@pytest.mark.parametrize("to", FORMATS)
def test_paths_in_a_label_file_never_lead_an_export_astray(labels, tmp_path, to):
    write_labels(labels, source := tmp_path / "in/labels.json")
    (tmp_path / "diary.jpg").write_text("not a photo")
    data = json.loads(source.read_text())
    for image, name in zip(
        data["images"], ["../../up.jpg", "../diary.jpg", "C:\\x\\..\\..\\y.jpg"], strict=True
    ):
        image["file_name"] = name
    source.write_text(json.dumps(data))
    before = set(tmp_path.rglob("*"))
    write_labels(read_labels(source), out := tmp_path / "in/out", to)
    written = set(tmp_path.rglob("*")) - before
    assert all(path.is_relative_to(out) for path in written)
    assert not any(path.suffix == ".jpg" for path in written)
    assert len(read_labels(out).photos) == 3


@pytest.mark.parametrize(
    ("target", "to"), [("in.json", "coco"), ("photos/1.jpg", "cvat"), ("photos", "labelme")]
)
def test_an_export_never_replaces_its_source_or_the_photos(labels, tmp_path, target, to):
    write_labels(labels, tmp_path / "in.json")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(PoseError):
        write_labels(read_labels(tmp_path / "in.json"), tmp_path / target, to)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
