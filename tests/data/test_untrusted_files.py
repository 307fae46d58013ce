"""A file from anyone is refused in one line, or gives labels that every later step can take."""

import io
import json
import re
import shutil
import sqlite3
import struct
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from posecore.data.formats import FORMATS, read_labels, write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.mask import Mask
from posecore.data.opening import open_labels
from posecore.data.skeleton import Skeleton, load_skeleton
from posecore.data.store import STORE_NAME, Edit, LabelStore
from posecore.errors import PoseError

FILES = {
    "coco": "coco.json",
    "labelme": "labelme/1.json",
    "yaml": "yolo/data.yaml",
    "yolo": "yolo/labels/train/1.txt",
    "fashionpose": "fashionpose.txt",
    "cvat": "cvat.xml",
    "deeplabcut": "deeplabcut.csv",
    "lsp": "lsp/joints.mat",
}
WORDS = [*b'0 -1 0.5 1e308 1e999 nan 1,5 x " \xff \0 \n ; < &amp; ../up \x1b[2J'.split(b" "), b"", b"9" * 400]
CELLS = [None, "", "x", "[]", b"", b"\xff", b"../up.jpg", b"/up.jpg", b"a\0b", 0, -1, 1.5, 2**62]
MASK = Mask.of(np.eye(12, 16, dtype=bool))


@pytest.fixture(scope="module")
def root(tmp_path_factory, save_photo, standing):
    """Two photos with every kind of mark, in each format and in a store."""
    root = tmp_path_factory.mktemp("clean")
    marks = {"occluded": np.arange(13) == 2, "box": (10.0, 5.0, 60.0, 110.0), "area": 900.0}
    mended = {"mask": MASK, "depths": np.int8(np.arange(13) == 3), "origins": np.ones(13, np.uint8)}
    estimate = standing(x=90, suggested=True, score=0.8, confidences=np.full(13, 0.5))
    photos = [
        LabelledPhoto(save_photo(root / "photos/1.jpg", 1), [standing(**marks, **mended), estimate], "train"),
        LabelledPhoto(save_photo(root / "photos/2.jpg", 2), nobody=True, synthetic_from="a" * 64),
    ]
    for to, form in FORMATS.items():
        write_labels(LabelSet(load_skeleton(), photos), root / f"{to}{form.suffix or ''}", to)
    with LabelStore(shutil.copytree(root / "photos", root / "stored")) as store:
        store.apply(Edit({photo.path.name: photo for photo in photos}))
    return root


@st.composite
def spoilt_bytes(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        start, end = draw(st.sampled_from([w.span() for w in re.finditer(rb"(?s)[\w.]{1,30}|.|\Z", content)]))
        rest = content[end:] if draw(st.integers(0, 9)) < 9 else b""
        content = content[:start] + draw(st.sampled_from(WORDS) | st.binary(max_size=3)) + rest
    return content


def check_refused_or_usable(file, to):
    try:
        labels = read_labels(file, suggestions=True)
    except PoseError as error:
        assert str(file.parent) in str(error) or str(file.parents[2]) in str(error)
        assert "\n" not in str(error)
        return
    for pose in (pose for photo in labels.photos for pose in photo.poses):
        assert pose.points.shape == (len(labels.skeleton), 2) and not np.isinf(pose.points).any()
        with suppress(PoseError):
            assert pose.mask is None or pose.mask.pixels((8, 6)).shape == (6, 8)
    out = next(folder for folder in file.parents if folder.name.startswith("clean")).with_name("exported")
    for name in ("coco", to):
        with suppress(PoseError):
            write_labels(labels, target := out / f"{name}{FORMATS[name].suffix or ''}", name)
            if name == "coco":
                json.loads(target.read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("kind", FILES)
@settings(max_examples=40)
@given(data=st.data(), to=st.sampled_from(list(FORMATS)))
def test_a_spoilt_label_file(root, spoil_json, kind, data, to):
    clean = (file := root / FILES[kind]).read_bytes()
    if file.suffix in (".json", ".yaml"):
        parsed = json.loads(clean) if file.suffix == ".json" else yaml.safe_load(clean)
        file.write_text(json.dumps(data.draw(spoil_json(parsed))))
    else:
        file.write_bytes(data.draw(spoilt_bytes(clean)))
    try:
        check_refused_or_usable(file, to)
    finally:
        file.write_bytes(clean)


@settings(max_examples=100)
@given(data=st.data(), to=st.sampled_from(list(FORMATS)))
def test_a_spoilt_store(root, spoil_json, data, to):
    clean = (file := root / "stored" / STORE_NAME).read_bytes()
    with closing(sqlite3.connect(file)) as connection, connection:
        columns = [row[1] for row in connection.execute("PRAGMA table_info(photos)")]
        cells = [("settings", "value", row) for row in (1, 2, 3)] + [("photos", name, 1) for name in columns]
        table, column, row = data.draw(st.just(("photos", "poses", 1)) | st.sampled_from(cells))
        row, value = connection.execute(f"SELECT rowid, {column} FROM {table} ORDER BY 1").fetchall()[row - 1]
        is_json = column in ("value", "poses")
        new = data.draw(spoil_json(json.loads(value)).map(json.dumps) if is_json else st.sampled_from(CELLS))
        with suppress(sqlite3.IntegrityError):
            connection.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (new, row))
    try:
        (root / "stored/1.jpg").touch()  # So that what it is recognised by gets used.
        check_refused_or_usable(file, to)
        with suppress(PoseError), open_labels(file.parent).store as store:
            assert sum(store.counts().values()) == len(store.names)
    finally:
        file.write_bytes(clean)


@given(png=spoilt_bytes(MASK.png))
def test_a_spoilt_mask(png):
    try:
        assert Mask(png).pixels((32, 24)).shape == (24, 32)
    except PoseError as error:
        assert "cut-out is damaged" in str(error)


@settings(max_examples=100)
@given(data=st.data())
def test_a_spoilt_skeleton(root, spoil_json, data):
    (file := root / "skeleton.json").write_text(json.dumps(data.draw(spoil_json(load_skeleton().to_dict()))))
    try:
        skeleton = load_skeleton(file)
    except PoseError as error:
        assert str(error).startswith(f"{file}") and str(error).isprintable()
    else:
        assert sorted([skeleton.root, *(child for _, child in skeleton.edges)]) == list(range(len(skeleton)))
        assert Skeleton.from_dict(skeleton.to_dict()) == skeleton


@pytest.mark.parametrize("to", ["coco", "yolo", "cvat", "labelme", "deeplabcut"])
def test_names_that_look_like_markup_come_back_as_they_were(tmp_path, save_photo, standing, to):
    names = ("<b>&amp;</b>", '=SUM(1;"2")', "]]><!--", "*a: {b, c}", "'quoted", "#1")
    skeleton = Skeleton("custom", names, (-1, 0, 0, 0, 0, 0))
    pose = replace(standing().take(np.arange(6)), box=None)
    photo = LabelledPhoto(save_photo(tmp_path / "=a&b; 'c', #d.jpg"), [pose])
    write_labels(LabelSet(skeleton, [photo]), target := tmp_path / f"out{FORMATS[to].suffix or ''}", to)
    read = read_labels(target)
    assert (read.skeleton.joints, read.photos[0].path.name) == (names, photo.path.name)
    assert read.photos[0].path.exists()


def test_a_label_file_past_a_limit_is_refused_in_little_memory(root, refusal, tmp_path):
    doubling = "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40))
    category = {"id": 1, "keypoints": [f"j{joint}" for joint in range(256)]}
    crowd = {"images": [], "categories": [category], "annotations": [{}] * 200_000}
    files = {
        "aliases.yaml": (f"kpt_shape: [1, 3]\na0: &a0 {{x: 1}}\n{doubling}", "limit of 16 aliases"),
        "deep.yaml": ("kpt_shape: " + "[" * 2000, "not valid YAML"),
        "deep.json": ('{"images": ' + "[" * 100_000, "nested too deeply"),
        "sparse.json": (json.dumps(crowd), "50,000,000 joints"),
        "joints.txt": ("0 0.5 0.5 1 1" + " 0.5 0.5 2" * 257, "1 to 256 joints"),
        "deep.xml": ("<annotations>" + "<a>" * 100_000, "limit of 32"),
        "entities.xml": ('<!DOCTYPE annotations [<!ENTITY a "aa">]><annotations/>', "entities"),
        "large.json": ("", "limit of 1024 MB"),
    }
    for name, (text, _) in files.items():
        (tmp_path / name).write_text(text)
    with (tmp_path / "large.json").open("wb") as file:
        file.truncate(1025 << 20)
    with closing(sqlite3.connect(shutil.copy(root / "stored" / STORE_NAME, tmp_path))) as connection:
        connection.executescript("""DROP TABLE settings; CREATE VIEW Settings AS
            WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM endless)
            SELECT n, '0' FROM endless""")
    files[STORE_NAME] = ("", "a view that Pose Studio did not write")
    messages = refusal("read_labels", *(tmp_path / name for name in files))
    for (_, cause), message in zip(files.values(), messages, strict=True):
        assert cause in message
    huge = io.BytesIO()
    Image.new("1", (8, 8)).save(huge, "BMP")
    (tmp_path / "huge.bmp").write_bytes(
        huge.getvalue()[:18] + struct.pack("<II", 60_000, 60_000) + huge.getvalue()[26:]
    )
    assert "250 megapixels" in refusal("load_photo", tmp_path / "huge.bmp")[0]
    assert refusal("load_skeleton", "/dev/zero") == ["/dev/zero: larger than the limit of 1 MB"]
