"""Whole pictures of one figure each, with their labels."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..data.formats import write_labels
from ..data.labels import LabelledPhoto, LabelSet
from ..data.pose import Pose
from ..data.skeleton import load_skeleton
from .canvas import Canvas, oval, rgb
from .figure import Figure
from .scenes import SCENES
from .stance import random_stance

SIZES = ((480, 640), (480, 640), (640, 560))
MARGIN = 0.4
"""Room around the joints for hands, feet and hair, in upper bodies."""


def draw_picture(number: int, seed: int = 0) -> tuple[NDArray[np.uint8], Pose]:
    """An RGB picture and its 13-joint pose. The same arguments give the same picture."""
    random = np.random.default_rng([seed, number])
    width, height = SIZES[number % len(SIZES)]
    stance = random_stance(random)
    low, high = np.min([*stance.values()], axis=0) - MARGIN, np.max([*stance.values()], axis=0) + MARGIN
    unit = min((width, height) / (high - low)) * random.uniform(0.7, 0.98)
    spare = (width, height) - (high - low) * unit
    corner = spare * random.uniform((0.25, 0.5), (0.75, 0.9))
    joints = {name: corner + (point - low) * unit for name, point in stance.items()}

    canvas = Canvas(width, height, random)
    feet = np.array([joints["left_ankle"], joints["right_ankle"]])
    ground = feet[:, 1].max() + 0.2 * unit
    SCENES[number % len(SCENES)](canvas, ground - unit * random.uniform(0.8, 1.3), random)
    canvas.pixels[:] = cv2.GaussianBlur(canvas.pixels, (0, 0), 1.6)  # Out of focus.
    shadow = oval((feet[:, 0].mean(), ground), np.ptp(feet[:, 0]) / 2 + 0.4 * unit, 0.09 * unit)
    canvas.paint([shadow], rgb("000000"), opacity=0.3, blur=0.05 * unit)
    Figure(canvas, joints, random).paint()
    points = np.array([joints[name] for name in load_skeleton().joints])
    return canvas.pixels.clip(0, 255).astype(np.uint8), Pose(points.round(1))


def write_demo_set(folder: Path, count: int = 24, seed: int = 0) -> Path:
    """Draw `count` JPEGs into `folder`, and return the path of their COCO labels."""
    folder.mkdir(parents=True, exist_ok=True)
    photos = []
    for number in range(count):
        picture, pose = draw_picture(number, seed)
        path = folder / f"figure_{number + 1:02}.jpg"
        Image.fromarray(picture).save(path, quality=88, optimize=True)
        photos.append(LabelledPhoto(path, [pose]))
    write_labels(LabelSet(load_skeleton(), photos), folder / "labels.json", "coco")
    return folder / "labels.json"
