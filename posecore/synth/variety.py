"""Two changes beyond the paper's. Training already scales and stretches its views, so shape adds little."""

from collections.abc import Collection
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ..body.figure import Figure
from ..body.rig import HEAD, HIPS, LIMBS, NECK, PELVIS
from ..features.skin import SKIN_BITS, SKIN_SHAPE, bundled_skin_table
from .crop import Crop, Pixels, signed_distance
from .mincut import Plane

_SWINGS = {"arm": (0.3, 0.4), "leg": (0.18, 0.24)}
_NOD, _LEAN = 0.15, 0.07
"""Standard deviations in radians: of a limb's two joints, the neck and the waist."""
_ABOVE_THE_WAIST = list(range(PELVIS + 1, HIPS[0]))
_LEGS = [*LIMBS["left_leg"], *LIMBS["right_leg"]]
_DYED, _COLOURFUL = 0.6, 0.6
"""The share of garments that change colour, and of those, the share that is not made grey."""
_SKIN = (140, 205)
"""Values of the skin table: surely cloth, and surely skin."""
_LIKE_THE_FACE = (25, 45)
"""Distances in RGB from the face's colour: surely skin, and no sign of it."""
_BLEND, _FACE = 0.06, 0.1
"""In upper bodies: how far one garment passes into the next, and the radius of a face."""


def turned(figure: Figure, pivot: int, joints: Collection[int], angle: float) -> Figure:
    """Only the joints turn, in the picture's plane. The vertices stay."""
    points, cos, sin = figure.joints.copy(), np.cos(angle), np.sin(angle)
    points[list(joints)] = points[pivot] + (points[list(joints)] - points[pivot]) @ [(cos, sin), (-sin, cos)]
    return replace(figure, joints=points)


def swung(figure: Figure, limbs: Collection[str], rng: np.random.Generator) -> Figure:
    """With these limbs, the head and the waist turned a little. It needs no captured pose nearby."""
    turns = [(NECK, [HEAD], _NOD), (PELVIS, _ABOVE_THE_WAIST, _LEAN)]
    for limb in limbs:
        (root, middle, end), (upper, lower) = LIMBS[limb], _SWINGS[limb.partition("_")[2]]
        turns += [(root, [middle, end], upper), (middle, [end], lower)]
    for pivot, joints, spread in turns:
        figure = turned(figure, pivot, joints, rng.normal(0, spread))
    return figure


def find_garments(picture: Pixels, distance: Plane, body: Figure, unit: float) -> NDArray[np.float32]:
    """(height, width, 2): how much of each pixel is the top, and the trousers. Skin and head are neither."""
    size, top = (picture.shape[1], picture.shape[0]), set(_ABOVE_THE_WAIST) - {HEAD}
    nearest = np.argmin([signed_distance(body.silhouette(size, part)) for part in (top, _LEGS, [HEAD])], 0)
    skin = bundled_skin_table().reshape(SKIN_SHAPE)[tuple(np.moveaxis(picture >> (8 - SKIN_BITS), 2, 0))]
    cloth = np.interp(skin, _SKIN, (1, 0)) * _unlike_the_face(picture, body, unit)
    cloth = cv2.GaussianBlur(cloth, (0, 0), unit / 64) * (0.5 - distance).clip(0, 1)
    parts = cv2.GaussianBlur((nearest[..., None] == (0, 1)).astype(np.float32), (0, 0), _BLEND * unit)
    return (parts * cloth[..., None]).astype(np.float32)


def _unlike_the_face(picture: Pixels, body: Figure, unit: float) -> NDArray[np.float64]:
    """The skin table alone misses dark skin, and any skin in coloured light."""
    middle = np.median(body.vertices[body.bones == HEAD], axis=0, keepdims=True)
    face = picture[Crop.around(middle, _FACE * unit, picture, 1).window]
    return np.interp(np.linalg.norm(picture - np.median(face, axis=(0, 1)), axis=2), _LIKE_THE_FACE, (0, 1))


def dyed(picture: Pixels, garments: NDArray[np.float32], rng: np.random.Generator) -> Pixels:
    """Each garment keeps its folds and pattern, around another mean colour."""
    shares = garments.reshape(-1, garments.shape[2])
    worn = np.flatnonzero(shares[:, 0] + shares[:, 1] > 0.01)
    result = picture.reshape(-1, 3).copy()
    before = result[worn].astype(np.float32)
    after = before.copy()
    for share in shares[worn].T:
        if rng.random() < _DYED:
            mean = share @ before / (share.sum() + 1)
            tint = rng.normal(0, 35, 3) if rng.random() < _COLOURFUL else np.zeros(3)
            colour = (rng.uniform(20, 235) + tint).clip(10, 245)
            after += share[:, None] * ((before - mean) * rng.uniform(0.6, 1) + colour - before)
    result[worn] = after.clip(0, 255)
    return result.reshape(picture.shape)
