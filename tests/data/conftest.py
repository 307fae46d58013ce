from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Pose
from posecore.data.skeleton import load_skeleton

# Someone who faces the camera, so their left is on the viewer's right.
STANDING = {"shoulder": (10, 30), "elbow": (14, 45), "wrist": (16, 60), "hip": (7, 62), "knee": (8, 85)}
STANDING |= {
    "ankle": (9, 110),
    "eye": (3, 13),
    "ear": (6, 15),
    "nose": (0, 16),
    "neck": (0, 26),
    "top": (0, 6),
}


@pytest.fixture(scope="session")
def standing():
    def pose(skeleton="fashionpose", x=40, **fields):
        points = []
        for name in load_skeleton(skeleton).joints:
            across, down = STANDING[name.rpartition("_")[2]]
            points.append((x + (-across if name.startswith("right") else across), down))
        return Pose(np.array(points, float), **fields)

    return pose


@pytest.fixture(scope="session")
def save_photo():
    def save(path: Path, seed=0, size=(160, 120), **options):
        blocks = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(blocks).resize(size, Image.Resampling.BILINEAR).save(path, **options)
        return path

    return save


@pytest.fixture
def folder(tmp_path, save_photo):
    """Three different photos: 1.jpg, 2.jpg and 3.jpg."""
    for number in (1, 2, 3):
        save_photo(tmp_path / f"photos/{number}.jpg", number)
    return tmp_path / "photos"


@pytest.fixture
def labels(folder, standing):
    """One person in each photo, at x = 41, 42 and 43."""
    photos = [LabelledPhoto(folder / f"{number}.jpg", [standing(x=40 + number)]) for number in (1, 2, 3)]
    return LabelSet(load_skeleton(), photos)
