"""Skeletons and confidence maps as pictures. The command line and the window share these colours."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from math import ceil
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..data.files import write_atomically
from ..data.pose import Points, bounding_box
from ..data.skeleton import Skeleton
from .results import Estimate, Maps

Pixels = NDArray[np.uint8]

# Orange against blue survives every common colour blindness. Shades run from the torso outwards.
SIDE_SHADES = {
    "left": ((255, 120, 20), (255, 205, 100)),
    "right": ((30, 140, 255), (130, 230, 255)),
    "centre": ((245, 245, 245), (245, 245, 245)),
}
OUTLINE, INK = (20, 20, 24), (245, 245, 245)
RISING, FALLING = (60, 200, 120), (235, 90, 200)
"""For and against, in colours that no side has."""
DEFAULT_OPACITY = 0.9
VEIL = 0.5
"""How much a map darkens the photo where its value is 0, so that faint peaks show on any photo."""
SUBPIXEL_BITS = 4


def joint_side(name: str) -> str:
    """Return "left", "right" or "centre"."""
    return next((word for word in name.split("_") if word in ("left", "right")), "centre")


@cache
def joint_colours(skeleton: Skeleton) -> Pixels:
    """(joints, 3) RGB."""
    depth = np.zeros(len(skeleton))
    for parent, child in skeleton.edges:
        depth[child] = depth[parent] + 1
    shades = np.array([SIDE_SHADES[joint_side(name)] for name in skeleton.joints])
    outwards = (depth / max(depth.max(), 1))[:, None]
    return (shades[:, 0] * (1 - outwards) + shades[:, 1] * outwards).astype(np.uint8)


def _ramp(colours: NDArray) -> Pixels:
    """(..., 256, 4): RGB `colours` from nothing to full scale, with the opacity that goes with each."""
    alpha = 255 * np.interp(np.linspace(0, 1, 256), (0, 0.5), (VEIL, 1))
    return np.dstack([colours, np.broadcast_to(alpha, colours.shape[:-1])]).astype(np.uint8)


@cache
def heat_ramp() -> Pixels:
    """(256, 4) RGBA for one joint's map."""
    levels = np.arange(256, dtype=np.uint8)[None]
    return _ramp(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1])[0]


@cache
def grey_ramp() -> Pixels:
    """(256, 4) RGBA, opaque."""
    levels = np.arange(256, dtype=np.uint8)
    return np.column_stack([levels, levels, levels, np.full_like(levels, 255)])


@cache
def signed_ramp() -> Pixels:
    """(256, 4) RGBA: a fall, nothing in the middle, a rise."""
    falling, rising = tinted_ramps(np.array([FALLING, RISING], np.uint8))
    return np.concatenate([falling[::-2], rising[::2]])


def tinted_ramps(colours: Pixels) -> Pixels:
    """(colours, 256, 4) RGBA, from black to each colour."""
    return _ramp(colours[:, None, :] * np.sin(np.linspace(0, np.pi / 2, 256))[:, None])


def full_scale(layers: Sequence[Maps], joint: int | None = None) -> float:
    """The confidence at the top of the colours: the next tenth above the peak, the same for every layer."""
    return next_tenth(
        max((maps.values if joint is None else maps.values[..., joint]).max() for maps in layers)
    )


def next_tenth(peak: float) -> float:
    return max(ceil(10 * peak), 1) / 10


def maps_to_rgba(maps: Maps, colours: Pixels, joint: int | None = None, top: float = 1) -> Pixels:
    """(rows, columns, 4): one joint's map as heat, or at each point the strongest joint in its colour."""
    if joint is not None:
        return ramp_to_rgba(maps.values[..., joint] / top, heat_ramp())
    strongest = maps.values.argmax(-1)
    strength = np.take_along_axis(maps.values, strongest[..., None], -1)[..., 0]
    return tinted_ramps(colours)[strongest, _levels(strength / top)]


def ramp_to_rgba(values: NDArray[np.floating], ramp: Pixels) -> Pixels:
    """values: from 0 to 1."""
    return ramp[_levels(values)]


def _levels(values: NDArray[np.floating]) -> Pixels:
    return (values.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def draw_maps(photo: Pixels, maps: Maps, rgba: Pixels, opacity: float = DEFAULT_OPACITY) -> Pixels:
    """Return `photo` under `rgba`, which has a pixel for each grid point of `maps`."""
    grid_to_photo = np.array([[maps.step, 0, maps.origin[0]], [0, maps.step, maps.origin[1]]], float)
    veil = (0, 0, 0, int(255 * VEIL))
    layer = cv2.warpAffine(rgba, grid_to_photo, (photo.shape[1], photo.shape[0]), borderValue=veil)
    # The photo loses its own colours, which would pass for the map's.
    grey = cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    alpha = cv2.cvtColor(cv2.extractChannel(layer, 3), cv2.COLOR_GRAY2RGB)
    over = cv2.multiply(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), alpha, scale=1 / 255)
    under = cv2.multiply(grey, cv2.bitwise_not(alpha), scale=1 / 255)
    return np.asarray(cv2.addWeighted(cv2.add(over, under), opacity, photo, 1 - opacity, 0))


def _line_width(picture: Pixels, people: Sequence[Points]) -> int:
    """One for the whole picture, from the median person's extent."""
    placed = (points[~np.isnan(points[:, 0])] for points in people)
    extents = [np.ptp(points, axis=0).max() for points in placed if len(points)]
    side = max(picture.shape[:2])
    return max(1, round(np.clip(np.median(extents or [0]), side / 3, side) / 130))


def draw_skeleton(picture: Pixels, points: Points, skeleton: Skeleton, width: int | None = None) -> None:
    """Draw in place. Left joints are round and right ones square, so colour is not the only cue."""
    placed, width = ~np.isnan(points[:, 0]), width or _line_width(picture, [points])
    fixed = (np.nan_to_num(points).clip(-1e6, 1e6) * 2**SUBPIXEL_BITS).round().astype(int)
    colours = joint_colours(skeleton).tolist()
    rim = max(1, width // 3)

    for grow in (rim, 0):
        for parent, child in skeleton.edges:
            if placed[parent] and placed[child]:
                colour = OUTLINE if grow else colours[child]
                ends = fixed[parent].tolist(), fixed[child].tolist()
                cv2.line(picture, *ends, colour, width + 2 * grow, cv2.LINE_AA, SUBPIXEL_BITS)
    for joint in np.flatnonzero(placed):
        for grow, colour in ((rim, OUTLINE), (0, colours[joint])):
            radius, centre = round((1.3 * width + grow) * 2**SUBPIXEL_BITS), fixed[joint]
            if joint_side(skeleton.joints[joint]) == "right":
                corners = (centre - radius).tolist(), (centre + radius).tolist()
                cv2.rectangle(picture, *corners, colour, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)
            else:
                cv2.circle(picture, centre.tolist(), radius, colour, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def draw_skeletons(photo: Pixels, people: Sequence[Points], skeleton: Skeleton) -> Pixels:
    """Return a copy of `photo` with each person's skeleton."""
    picture, width = photo.copy(), _line_width(photo, people)
    for points in people:
        draw_skeleton(picture, points, skeleton, width)
    return picture


def draw_people(photo: Pixels, estimates: Sequence[Estimate]) -> Pixels:
    """Return a copy of `photo` with each person's box, number, score and skeleton."""
    picture, scale = photo.copy(), max(max(photo.shape[:2]) / 640, 1)
    line_width = _line_width(photo, [pose.points for estimate in estimates for pose in estimate.poses])
    for number, estimate in reversed(list(enumerate(estimates, 1))):
        (pose,) = estimate.poses
        left, top, width, height = map(round, bounding_box(pose, estimate.skeleton))
        for colour, weight in ((OUTLINE, round(3 * scale)), (INK, round(scale))):
            cv2.rectangle(picture, (left, top), (left + width, top + height), colour, weight)
        _draw_tag(picture, f"{number}: {pose.score:.2f}", left, top, scale)
        draw_skeleton(picture, pose.points, estimate.skeleton, line_width)
    return picture


def _draw_tag(picture: Pixels, text: str, left: int, top: int, scale: float) -> None:
    font, weight = (cv2.FONT_HERSHEY_SIMPLEX, 0.45 * scale), round(scale)
    (width, _), _ = cv2.getTextSize(text, *font, weight)
    corner = (left + width + round(8 * scale), top + round(20 * scale))
    cv2.rectangle(picture, (left, top), corner, OUTLINE, cv2.FILLED)
    start = (left + round(4 * scale), top + round(15 * scale))
    cv2.putText(picture, text, start, *font, INK, weight, cv2.LINE_AA)


def draw_overlay(
    photo: Pixels,
    estimate: Estimate,
    layer: int | None = None,
    joint: int | None = None,
    opacity: float = DEFAULT_OPACITY,
) -> Pixels:
    """Return `photo` under the estimate's skeletons or, given a `layer` (0 is layer 1), under its maps."""
    if layer is None:
        return draw_skeletons(photo, [pose.points for pose in estimate.poses], estimate.skeleton)
    maps = estimate.layers[layer]
    rgba = maps_to_rgba(maps, joint_colours(estimate.skeleton), joint, full_scale(estimate.layers, joint))
    return draw_maps(photo, maps, rgba, opacity)


def draw_stages(photo: Pixels, estimate: Estimate) -> Pixels:
    """Each layer's maps and then the skeleton, side by side."""
    layers = [*range(len(estimate.layers)), None]
    return np.hstack([draw_overlay(photo, estimate, layer) for layer in layers])


def save_picture(picture: Pixels, path: Path) -> None:
    write_atomically(path, encode_picture(picture, path.suffix))


def encode_picture(picture: Pixels, suffix: str) -> bytes:
    """As JPEG if the suffix asks for it, otherwise as PNG."""
    encoded = BytesIO()
    if suffix.lower() in (".jpg", ".jpeg"):
        Image.fromarray(picture).save(encoded, "JPEG", quality=92)
    else:
        Image.fromarray(picture).save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()
