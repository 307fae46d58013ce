import numpy as np
import pytest
from PIL import Image

import posecore
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Pose
from posecore.demo.canvas import Canvas
from posecore.demo.figure import Figure

SKELETON = posecore.load_skeleton()
STANCE = {"nose": (0, -0.38)} | {
    f"{side}_{name}": (sign * x, y)
    for side, sign in (("left", 1), ("right", -1))
    for name, (x, y) in {
        "shoulder": (0.36, 0),
        "elbow": (0.72, 0.42),
        "wrist": (1.0, 0.82),
        "hip": (0.2, 1),
        "knee": (0.36, 1.8),
        "ankle": (0.46, 2.6),
    }.items()
}


class Studio:
    """Draws people whose every pixel is known, on a green wall."""

    skeleton = SKELETON
    wall = (40, 170, 60)

    def shoot(self, *places, unit=40, size=(160, 190), seed=0):
        """The photo, and a pose and a mask for each place of the shoulders' middle."""
        photo = np.random.default_rng(seed).normal(self.wall, 3, (*size[::-1], 3))
        poses, masks = [], []
        for number, place in enumerate(places or [(80, 45)]):
            joints = {name: np.add(place, np.multiply(point, unit)) for name, point in STANCE.items()}
            plates = []
            for shade in (0, 255):
                canvas = Canvas(*size, np.random.default_rng([seed, number]))
                canvas.pixels[:] = shade
                Figure(canvas, joints, np.random.default_rng([seed, number])).paint()
                plates.append(canvas.pixels)
            clear = ((plates[1] - plates[0]) / 255).clip(0, 1)
            # No clothes are green, so that a test can tell the person from the wall.
            plates[0][..., 1] = np.minimum(plates[0][..., 1], plates[0][..., 0])
            photo = photo * clear + plates[0]
            poses.append(Pose(np.array([joints[name] for name in SKELETON.joints], float)))
            masks.append(clear[..., 0] < 0.5)
        return photo.clip(0, 255).astype(np.uint8), poses, masks

    def is_green(self, pixels):
        return pixels[..., 1].astype(int) - pixels[..., 0] > 65

    def labels(self, folder, count):
        folder.mkdir(parents=True, exist_ok=True)
        photos = []
        for number in range(count):
            photo, poses, _ = self.shoot(seed=number)
            photos.append(LabelledPhoto(folder / f"{number}.png", poses))
            Image.fromarray(photo).save(photos[-1].path)
        return LabelSet(SKELETON, photos)


@pytest.fixture(scope="session")
def studio():
    pytest.importorskip("igl")
    pytest.importorskip("patchmatch")
    return Studio()
