"""One person's joints."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .mask import Mask
from .skeleton import Skeleton

Points = NDArray[np.float64]
"""(joints, 2) as x, y in the photo as displayed, 0 at the centre of its first pixel. NaN is unlabelled."""
Places = NDArray[np.complex128]
"""Points as x + yi, so that a product turns and scales them."""
Box = tuple[float, float, float, float]
"""Left, top, width, height."""
Order = NDArray[np.intp]
"""For each joint, the index of the joint that it is taken from, or ABSENT."""
ABSENT = -1
BOX_MARGIN = 0.2
"""Of the upper body, on each side of the joints."""


class Origin(IntEnum):
    """Who put a joint where it is."""

    IMPORTED = 0
    PLACED = 1
    ACCEPTED = 2


class Depth(IntEnum):
    """Which way a bone points, which a photo alone does not tell."""

    AWAY = -1
    AUTOMATIC = 0
    TOWARDS = 1


@dataclass(frozen=True, eq=False)
class Pose:
    """Never changed in place: see `edits`. Per-joint arrays that are left out are filled with zeros."""

    points: Points
    """Sides are anatomical."""
    sides_assumed: bool = False
    """Nobody has stated the facing, so the person is stored as facing the camera."""
    score: float | None = None
    """An estimate's confidence in the whole pose, 0..1."""
    confidences: NDArray[np.float64] | None = None
    """An estimate's confidence in each joint, 0..1."""
    occluded: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))
    """Labelled, but hidden behind something."""
    outside: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))
    """Unlabelled on purpose, as opposed to not labelled yet."""
    origins: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))
    """Each joint's Origin."""
    suggested: bool = False
    """An estimate that nobody has accepted."""
    box: Box | None = None
    """The person's box, if a file or a detector gave one. See `bounding_box`."""
    area: float | None = None
    """The area of the person's outline, if a file gave it."""
    crowd: bool = False
    """The box holds a crowd, not one person."""
    mask: Mask | None = None
    """The person's cut-out, if someone has mended the automatic one."""
    depths: NDArray[np.int8] = field(default_factory=lambda: np.zeros(0, np.int8))
    """For elbows, wrists, knees and ankles, the Depth that someone chose for the bone that ends there."""

    def __post_init__(self) -> None:
        for name in ("occluded", "outside", "origins", "depths"):
            if not len(values := getattr(self, name)):
                object.__setattr__(self, name, np.zeros(len(self.points), values.dtype))

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.points[:, 0])

    @property
    def stated(self) -> NDArray[np.bool_]:
        """The joints that a person placed or imported. An accepted one may be a model's own."""
        return self.labelled & (self.origins != Origin.ACCEPTED)

    @property
    def complete(self) -> bool:
        """Every joint is labelled or outside."""
        return self.crowd or bool((self.labelled | self.outside).all())

    def take(self, order: Order) -> "Pose":
        """The same person with the joints, and all that is known of each, in another order."""
        return replace(
            self,
            points=_take(self.points, order, np.nan),
            confidences=None if self.confidences is None else _take(self.confidences, order, 0),
            occluded=_take(self.occluded, order, False),
            outside=_take(self.outside, order, False),
            origins=_take(self.origins, order, 0),
            depths=_take(self.depths, order, Depth.AUTOMATIC),
        )


def _take(values: NDArray[Any], order: Order, absent: float) -> NDArray[Any]:
    taken = values[order]
    taken[order == ABSENT] = absent
    return taken


@lru_cache(maxsize=64)
def matching_order(source: Skeleton, target: Skeleton) -> Order:
    return np.array([ABSENT if (index := source.find(name)) is None else index for name in target.joints])


def match_joints(points: Points, source: Skeleton, target: Skeleton) -> Points:
    """Reorder `points` by joint name. Joints that `source` lacks are unlabelled."""
    return _take(np.asarray(points, float), matching_order(source, target), np.nan)


def match_pose(pose: Pose, source: Skeleton, target: Skeleton) -> Pose:
    """`match_joints` for a whole pose."""
    return pose if source.joints == target.joints else pose.take(matching_order(source, target))


def rescaled(points: Points, zoom: float | NDArray[np.float64]) -> Points:
    """In a copy of the photo that is `zoom` times as large."""
    return (points + 0.5) * zoom - 0.5


def as_places(points: Points) -> Places:
    return points[..., 0] + 1j * points[..., 1]


def as_points(places: Places) -> Points:
    return np.stack([places.real, places.imag], axis=-1)


def torso_ends(points: Points, skeleton: Skeleton) -> NDArray[np.float64]:
    """From (..., joints, 2) to (..., 2, 2): the middle of the shoulders, then of the hips. NaN if missing."""
    shape = (*points.shape[:-2], 2, 2)
    if skeleton.torso is None:
        return np.full(shape, np.nan)
    return points[..., list(skeleton.torso), :].reshape(*shape, 2).sum(axis=-2) / 2


def torso_axis(points: Points, skeleton: Skeleton) -> NDArray[np.float64]:
    """The vector from the middle of the hips to the middle of the shoulders; NaN if any is missing."""
    ends = torso_ends(points, skeleton)
    return ends[..., 0, :] - ends[..., 1, :]


def upper_body(points: Points, skeleton: Skeleton) -> float:
    """The length of the torso's axis, which is the unit of scale and of error."""
    return float(np.hypot(*torso_axis(points, skeleton)))


def upright_turns(points: Points, skeleton: Skeleton) -> int:
    """The clockwise quarter turns that bring the person nearest to upright."""
    x, y = np.nan_to_num(torso_axis(points, skeleton))
    return int(np.argmin([y, x, -y, -x]))


def as_box(values: Iterable[Any]) -> Box:
    left, top, width, height = map(float, values)
    return (left, top, width, height)


def bounding_box(pose: Pose, skeleton: Skeleton, size: tuple[int, int] | None = None) -> Box:
    """The pose's own box, or else its joints' extent with a margin, cut to a photo of `size`."""
    if pose.box is not None:
        return pose.box
    points = pose.points[pose.labelled]
    if not len(points):
        return (0.0, 0.0, 0.0, 0.0)
    unit = upper_body(pose.points, skeleton)
    if not unit > 0:
        unit = np.ptp(points, axis=0).max() / 3  # A torso is about a third of a person.
    margin = max(BOX_MARGIN * unit, 1.0)
    corners = np.array([points.min(0) - margin, points.max(0) + margin])
    (left, top), (right, bottom) = (corners if size is None else corners.clip(0, size)).tolist()
    return (left, top, right - left, bottom - top)
