"""Files as people really have them read the same as clean ones, or are refused with the cause."""

import json
import re
import shutil
import unicodedata

import numpy as np
import pytest

from posecore.data.formats import FORMATS, read_labels, write_labels
from posecore.errors import PoseError

TEXT_FILES = {
    "coco": "out.json",
    "fashionpose": "out.txt",
    "yolo": "out/labels/train/1.txt",
    "cvat": "out.xml",
    "labelme": "out/1.json",
    "deeplabcut": "out.csv",
}


@pytest.fixture
def rewritten(labels, tmp_path):
    """Export, change the text, and read it again."""

    def rewrite(to, change):
        write_labels(labels, target := tmp_path / f"out{FORMATS[to].suffix or ''}", to)
        file = tmp_path / TEXT_FILES[to]
        clean = file.read_text()
        changed = change(clean)
        assert changed != clean
        file.write_bytes(changed.encode())
        return read_labels(target)

    return rewrite


def assert_same(read, labels):
    assert read.skeleton == labels.skeleton
    for photo, expected in zip(read.photos, labels.photos, strict=True):
        assert photo.path.read_bytes() == expected.path.read_bytes()
        np.testing.assert_allclose(photo.poses[0].points, expected.poses[0].points, atol=1e-5)


def in_json(change):
    def rewrite(text):
        change(data := json.loads(text))
        return json.dumps(data)

    return rewrite


@pytest.mark.parametrize("to", TEXT_FILES)
def test_a_bom_and_crlf(rewritten, labels, to):
    assert_same(rewritten(to, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n"), labels)


@pytest.mark.parametrize("to", ["coco", "cvat", "labelme", "deeplabcut"])
def test_joints_in_another_spelling(rewritten, labels, to):
    def respell(text):
        return re.sub(r"left_(\w+)", lambda m: f"L_{m[1].title()}", text).replace("right_", "Right ")

    assert_same(rewritten(to, respell), labels)


@pytest.mark.parametrize("to", ["coco", "fashionpose", "deeplabcut"])
@pytest.mark.parametrize("prefix", ["photos\\", "C:\\Users\\Zoë\\My shoot\\Photos\\", "/home/other/photos/"])
def test_another_machines_paths(rewritten, labels, to, prefix):
    written = json.dumps(prefix)[1:-1] if to == "coco" else prefix
    assert_same(rewritten(to, lambda text: text.replace("photos/", written)), labels)


def test_names_composed_as_on_another_system(rewritten, labels, folder):
    labels.photos[0].path = labels.photos[0].path.rename(folder / "été.jpg")
    assert_same(rewritten("deeplabcut", lambda text: unicodedata.normalize("NFD", text)), labels)


def test_two_foreign_photos_of_one_name_are_not_both_taken_for_ours(rewritten):
    def rename(text):
        return text.replace("photos/1.jpg", "/a/photos/1.jpg").replace("photos/2.jpg", "/b/photos/1.jpg")

    read = rewritten("fashionpose", rename)
    assert [photo.path.exists() for photo in read.photos] == [False, False, True]
    assert "Could not find 2 photos" in read.notes[-1]


def test_yolo_labels_of_one_name_in_two_splits_are_not_put_on_one_photo(labels, folder, tmp_path):
    write_labels(labels, out := tmp_path / "out", "yolo")
    shutil.rmtree(out / "images")
    (out / "labels/val").mkdir()
    (out / "labels/train/2.txt").rename(out / "labels/val/1.txt")
    photos = read_labels(out, photos=folder).photos
    assert [(photo.path.exists(), photo.split) for photo in photos] == [
        (False, "train"),
        (True, "train"),
        (False, "validation"),
    ]


def test_a_yolo_set_laid_out_by_split(labels, tmp_path):
    write_labels(labels, out := tmp_path / "out", "yolo")
    (out / "valid").mkdir()
    for kind in ("images", "labels"):
        (out / kind / "train").rename(out / "valid" / kind)
        (out / kind).rmdir()
    text = (out / "data.yaml").read_text().replace("val: images/train", "val: ../valid/images")
    (out / "data.yaml").write_text(f"path: /home/other/set\n{text}")
    for source in (out, out / "data.yaml", out / "valid/labels"):
        assert_same(read := read_labels(source), labels)
        assert {photo.split for photo in read.photos} == {"validation"}


def test_labelme_files_renamed_with_their_photos(labels, tmp_path):
    write_labels(labels, out := tmp_path / "out", "labelme")
    for number in (3, 2, 1):
        for suffix in ("jpg", "json"):
            (out / f"{number}.{suffix}").rename(out / f"{number + 1}.{suffix}")
    assert_same(read_labels(out), labels)


def test_coco_with_other_ids_order_and_categories(rewritten, labels):
    def change(data):
        person = data["categories"][0]
        person |= {"id": 7, "keypoints": person["keypoints"][::-1], "skeleton": [[0, 1]]}
        data["categories"].insert(0, {"id": 1, "name": "dog", "keypoints": ["tail"]})
        for image, annotation in zip(data["images"], data["annotations"], strict=True):
            image["id"] *= 1000
            rows = np.reshape(annotation["keypoints"], (-1, 3))[::-1]
            annotation |= {"image_id": str(image["id"]), "category_id": 7, "keypoints": rows.ravel().tolist()}
        data["annotations"].insert(0, {"image_id": 1000, "category_id": 1, "keypoints": [1, 1, 2]})

    read = rewritten("coco", in_json(change))
    assert_same(read, labels)
    assert read.notes == ["Left out 1 annotation of other categories."]


@pytest.mark.parametrize("person", ["person", "Dancer"])
def test_cvat_skeletons_with_other_joints_are_not_people(rewritten, labels, person):
    def add_others(text):
        declared = "".join(
            f"<label><name>{joint}</name><parent>{kind}</parent></label>"
            for kind, joint in [("dog", "nose"), ("dog", "tail"), ("hand", "thumb")]
        )
        dog = '<skeleton label="dog"><points label="nose" points="1,1"/></skeleton>'
        text = text.replace("<labels>", f"<labels>{declared}").replace("<skeleton ", f"{dog}<skeleton ", 1)
        return text.replace("person", person)

    read = rewritten("cvat", add_others)
    assert_same(read, labels)
    assert read.notes == ["Left out 1 other shape."]


@pytest.mark.parametrize(("rectangles", "box"), [(1, (5, 6, 70, 100)), (2, None)])
def test_a_single_labelme_persons_box_needs_no_group(rewritten, rectangles, box):
    def ungroup(data):
        rectangle = {"label": "person", "shape_type": "rectangle", "points": [[5, 6], [75, 106]]}
        data["shapes"] = [shape | {"group_id": None} for shape in data["shapes"] + [rectangle] * rectangles]

    read = rewritten("labelme", in_json(ungroup))
    assert [pose.box for pose in read.photos[0].poses] == [box]
    assert read.notes == ([] if box else ["Left out 2 other shapes."])


@pytest.mark.parametrize("sidecar", [".txt", ".jpg.json", ".jpg.supplemental-metadata.json"])
def test_a_folders_labels_are_found_among_the_photos_sidecars(labels, folder, sidecar):
    write_labels(labels, folder / "labels.json")
    for number in range(30):
        shutil.copy(folder / "1.jpg", folder / f"IMG_{number}.jpg")
        (folder / f"IMG_{number}{sidecar}").write_text('{"title": "At the beach"}')
    assert_same(read_labels(folder), labels)


def test_a_folder_whose_labels_lie_in_a_subfolder_names_them(labels, tmp_path):
    write_labels(labels, tmp_path / "annotations/val.json")
    with pytest.raises(PoseError, match=r"only in its subfolders.* annotations/val\.json"):
        read_labels(tmp_path)


def test_labels_made_at_another_size_are_pointed_out(rewritten):
    read = rewritten("coco", in_json(lambda data: data["images"][0].update(width=120, height=160)))
    assert read.notes == ["1.jpg is 160x120 as displayed, not 120x160 as its labels say: check them."]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";").replace(".0", ",0"),
        lambda text: text.replace(",", "\t"),
        lambda text: re.sub(r"(\d+)\.0", r'"\1,0"', text),
        lambda text: "sep=;\nMy labels\n\n" + text.replace(",", ";").replace("\n", ";;\n;;;\n"),
        lambda text: text.replace("bodyparts", "Bodyparts").replace(",x,y", ", X, Y"),
        lambda text: re.sub(r",(\w+),\1\b", r",\1,", text),
        lambda text: text + text.partition("photos/")[0],
        lambda text: text + "Checked on Monday\n",
    ],
    ids=[
        "semicolons",
        "tabs",
        "quoted commas",
        "title and empty rows",
        "case",
        "merged cells",
        "header again",
        "remark",
    ],
)
def test_a_csv_saved_by_a_spreadsheet(rewritten, labels, change):
    assert_same(rewritten("deeplabcut", change), labels)


@pytest.mark.parametrize("ending", [" ", " -bs 1.5 ", " -w 2", "\t-bs 3 -w 0.5"])
def test_fashionpose_line_endings(rewritten, labels, ending):
    assert_same(rewritten("fashionpose", lambda text: text.replace("\n", f"{ending}\n")), labels)


def test_fashionpose_with_its_left_on_the_other_side(rewritten, labels):
    def mirror(text):
        rows = np.array([line.split() for line in text.splitlines()])
        rows[:, 7:] = rows[:, 7:].reshape(3, 13, 2)[:, list(labels.skeleton.mirror)].reshape(3, 26)
        return "\n".join(map(" ".join, rows))

    read = rewritten("fashionpose", mirror)
    assert_same(read, labels)
    assert "on the viewer's right for 3 of 3 people" in read.notes[0]
    assert read.photos[0].poses[0].sides_assumed


@pytest.mark.parametrize(
    ("to", "change", "message"),
    [
        ("fashionpose", lambda text: text[:-8], r"out.txt, line 3: expected .* found 30 numbers"),
        ("yolo", lambda text: text[:-3], r"1.txt, line 1: 43 numbers, where 13 joints need 44"),
        ("yolo", lambda text: text.replace("0.25625", "41"), r"1.txt, line 1: .* fractions"),
        ("deeplabcut", lambda text: text.replace("42.0", "4z"), r"out.csv, line 5: '4z' is not a number"),
        ("deeplabcut", lambda text: text.replace("42.0", ""), r"line 5: 'nose' has only one of x and y"),
        (
            "deeplabcut",
            lambda text: text.replace(".0", "").replace(",42,", ',"1,042",'),
            r"line 5: '1,042' may be",
        ),
        (
            "cvat",
            lambda text: text.replace('"42.0,16.0"', '"42,0,16,0"'),
            r"out.xml, line \d+: a joint is one point",
        ),
        ("cvat", lambda text: text.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>'), "entities"),
        ("coco", lambda text: text.replace("[42.0, ", "["), r"annotation 2: .* 38 numbers"),
        ("coco", lambda text: text.replace("[42.0, ", "[1e30, "), r"annotation 2: .* beyond any photo"),
        ("coco", lambda text: text.replace('"file_name"', '"name"', 1), r"image 1: 'file_name' is missing"),
        ("coco", lambda text: "[" * 100_000, "nested too deeply"),
        (
            "labelme",
            lambda text: text.replace('"group_id": 1', '"group_id": null').replace("left_", "right_"),
            "group_id",
        ),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named_with_its_place(rewritten, to, change, message):
    with pytest.raises(PoseError, match=message):
        rewritten(to, change)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("to", ["coco", "cvat", "labelme"])
def test_a_file_that_is_cut_short_says_so(rewritten, to, share):
    with pytest.raises(PoseError, match=r"line \d.*may be cut short"):
        rewritten(to, lambda text: text[: int(share * len(text))])


def test_a_table_that_ends_within_a_row_says_so(rewritten):
    read = rewritten("deeplabcut", lambda text: text.rsplit(",", 4)[0])
    assert read.notes == ["The last row, line 6, is shorter than the header: the file may be cut short."]


@pytest.mark.parametrize("to", ["coco", "fashionpose", "yolo", "deeplabcut"])
@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(labels, tmp_path, to, encoding):
    write_labels(labels, target := tmp_path / f"out{FORMATS[to].suffix or ''}", to)
    file = tmp_path / TEXT_FILES[to]
    file.write_text(f"{file.read_text()}\n# été", encoding)
    with pytest.raises(PoseError, match="save the file as UTF-8"):
        read_labels(target)
