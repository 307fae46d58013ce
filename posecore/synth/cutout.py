"""Cuts a person out of a photo by GrabCut (Rother et al. 2004), guided by the fitted body."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ..body.figure import Figure
from ..body.fitting import Fit
from ..body.rig import CHEST, HEAD, HIPS, JOINTS, NECK, PELVIS, SHOULDERS
from ..odds import sigmoid
from .bones import bone_ends, unit_of
from .crop import Coordinates, Crop, Pixels, Region, lines, signed_distance
from .mincut import Grid, Plane

_CUT_SIZE = 88.0
"""The upper body, in pixels, at which the cut is made."""
_SURROUNDINGS, _STROKE_REACH = 0.7, 0.35
"""In upper bodies."""
_PARTS = (
    # Bones; how far beyond the bare body the outline lies, and how unsure that is, in upper bodies.
    (("head_top",), 0.03, 0.05),
    (("chest", "neck", "left_shoulder", "right_shoulder", "left_hip", "right_hip"), 0.07, 0.06),
    (("left_elbow", "left_wrist"), 0.02, 0.05),
    (("right_elbow", "right_wrist"), 0.02, 0.05),
    (("left_knee", "right_knee"), 0.03, 0.08),
    (("left_ankle", "right_ankle"), 0.0, 0.04),
)
_ALWAYS_THERE = [PELVIS, CHEST, NECK, HEAD, *SHOULDERS, *HIPS]
_SUREST_PLACE, _UNSEEN_PLACE, _CERTAIN = 6.0, -0.5, 1000.0
"""Log odds: deep inside a part, inside one that is hidden or only guessed, and where there is no doubt."""
_PLACE, _COLOUR, _PART_COLOUR = 0.5, 0.4, 0.9
"""Weights of the log odds that a pixel is the person's."""
_SMOOTHNESS = 3.0
_BINS, _BIN_BLUR, _RARE = (16, 20, 20), 0.4, 1e-4
_ROUNDS, _STEPS = 3, 80


@dataclass(frozen=True, eq=False)
class Stroke:
    """A user's word on where the person is, or is not. In the photo's pixels."""

    points: Coordinates
    radius: float
    keep: bool


def cut_out(
    photo: Pixels,
    fit: Fit,
    others: Region | None = None,
    strokes: Sequence[Stroke] = (),
    start: Region | None = None,
) -> Region:
    """The person's pixels.

    others: where other people are known to be.
    start: an earlier cut-out, which then changes only near the strokes.
    """
    unit, figure = unit_of(fit), fit.figure
    crop = Crop.around(figure.vertices, _SURROUNDINGS * unit, photo, _CUT_SIZE / unit)
    is_seen = fit.visible.copy()
    is_seen[_ALWAYS_THERE] = True
    place, parts = _odds_by_place(replace(figure, vertices=crop.place(figure.vertices)), is_seen, crop.size)

    known = np.zeros(place.shape, np.float32)
    if others is not None:
        known[(crop.share(others) > 0.5) & (place < 0)] = -1
    known[lines(crop.place(bone_ends(figure)[is_seen[1:]]), crop.size, 0.04 * _CUT_SIZE)] = 1
    size = (photo.shape[1], photo.shape[0])
    brushed = [(_brushed(stroke, size), stroke.keep) for stroke in strokes]
    if start is not None:
        is_near = np.zeros(start.shape, bool)
        for region, _ in brushed:
            is_near[crop.window] |= signed_distance(region[crop.window]) < _STROKE_REACH * unit
        known = _kept_from(crop.share(start) > 0.5, crop.share(is_near) > 0.5, strokes)
    for region, keep in brushed:
        known[crop.share(region) > 0.5] = 1 if keep else -1

    sides = _grab_cut(crop.take(photo), place, parts, known)
    mask = np.zeros(photo.shape[:2], bool)
    mask[crop.window] = crop.restore(cv2.GaussianBlur(sides, (0, 0), 0.7)) > 0.5
    if start is not None:
        mask = np.where(is_near, mask, start)
    for region, keep in brushed:
        mask[region] = keep
    return mask


def _odds_by_place(
    body: Figure, is_seen: NDArray[np.bool_], size: tuple[int, int]
) -> tuple[Plane, NDArray[np.int64]]:
    """For each pixel, the log odds that the person covers it, and the part that would."""
    odds = np.full((len(_PARTS), size[1], size[0]), -np.inf, np.float32)
    for part, (names, reach, doubt) in zip(odds, _PARTS, strict=True):
        for seen, most in ((True, _SUREST_PLACE), (False, _UNSEEN_PLACE)):
            if bones := [bone for bone in map(JOINTS.index, names) if is_seen[bone] == seen]:
                distance = signed_distance(body.silhouette(size, bones)) / _CUT_SIZE
                np.maximum(part, np.minimum((reach - distance) / doubt, most), out=part)
    return odds.max(axis=0), odds.argmax(axis=0)


def _brushed(stroke: Stroke, size: tuple[int, int]) -> Region:
    points = np.asarray(stroke.points, float)
    return lines(np.concatenate([points[:1], points])[None], size, 2 * stroke.radius)


def _kept_from(earlier: Region, is_near: Region, strokes: Sequence[Stroke]) -> Plane:
    """A stroke that adds takes nothing away, and the reverse."""
    may_change = is_near & np.isin(~earlier, [stroke.keep for stroke in strokes])
    return np.where(may_change, 0, np.where(earlier, 1, -1)).astype(np.float32)


def _grab_cut(pixels: Pixels, place: Plane, parts: NDArray[np.int64], known: Plane) -> Plane:
    """Learn the colours of both sides, cut, and repeat. known: 1 for the person, -1 for the rest, else 0."""
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32)
    grid, bins = Grid(lab, _SMOOTHNESS), _colour_bins(lab) + parts * np.prod(_BINS)
    fixed = _PLACE * np.maximum(place, -100) + _CERTAIN * known
    sides = likely = sigmoid(np.clip(place + _CERTAIN * known, -20, 20))
    for _ in range(_ROUNDS):
        # Each side learns most from the pixels that the body agrees on, so that a mistake can't feed itself.
        person, rest = _colour_shares(bins, sides * likely), _colour_shares(bins, (1 - sides) * (1 - likely))
        sides = grid.cut((fixed + (person - rest).ravel()[bins]).astype(np.float32), _STEPS)
    count, pieces = cv2.connectedComponents((sides > 0.5).view(np.uint8))
    is_held = np.bincount(pieces[(known > 0) & (sides > 0.5)], minlength=count) > 0
    return is_held.take(pieces.astype(np.intp)).astype(np.float32)


def _colour_bins(lab: Plane) -> NDArray[np.int64]:
    shares = (lab - np.array([0, 68, 68], np.float32)) / np.array([256, 120, 120], np.float32)
    return np.ravel_multi_index(tuple((shares * _BINS).astype(int).transpose(2, 0, 1)), _BINS, mode="clip")


def _colour_shares(bins: NDArray[np.int64], weights: Plane) -> Plane:
    """(parts, *bins): the weighted logarithms of a colour's share around a part, and in the whole crop."""
    from scipy.ndimage import gaussian_filter

    counts = np.bincount(bins.ravel(), weights.ravel(), len(_PARTS) * np.prod(_BINS)).reshape(-1, *_BINS)
    counts = gaussian_filter(counts.astype(np.float32), _BIN_BLUR, mode="constant", radius=2, axes=(1, 2, 3))
    by_part = counts / (counts.sum(axis=(1, 2, 3), keepdims=True) + 1)
    whole = counts.sum(axis=0) / (counts.sum() + 1)
    return _PART_COLOUR * np.log(by_part + _RARE) + _COLOUR * np.log(whole + _RARE)
