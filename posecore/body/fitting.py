"""Fitting the body to one person's label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..data.pose import ABSENT, Pose
from ..data.skeleton import Skeleton
from ..errors import PoseError
from .bank import PoseBank, bundled_bank
from .figure import Figure
from .kinematics import Body, solve
from .lifting import Lifter
from .model import body_model
from .overlaps import Overlaps
from .rig import (
    CHEST,
    HEAD,
    HIPS,
    JOINTS,
    LIMB_JOINTS,
    LIMBS,
    MARKERS,
    NECK,
    PARENTS,
    PELVIS,
    SHOULDERS,
    TIPS,
    Floats,
)

MIN_JOINTS = 8
MIN_EXTENT = 16
"""Pixels that the labelled joints must span."""
MAX_COST = 80.0
"""LSP's labels cost up to 60, and the same labels with a stray or shuffled joint over 80."""
CHOOSABLE = [joint for limb in LIMBS.values() for joint in limb[1:]]
"""The joints whose depth a label may state."""
_Y_DOWN = np.array([1, -1])
_LABEL_NAMES = {"pelvis": "", "chest": "", "neck": "", "upper_neck": "neck"}
"""Where a label's name differs from the marker's. Labels have the neck just under the chin."""


class Unfittable(PoseError):
    """The message is the reason, such as "the person is too small"."""


@dataclass(frozen=True, eq=False)
class Fit:
    body: Body
    corrections: Floats
    """(joints, 2): from each joint of the body to its label, in pixels."""
    visible: NDArray[np.bool_]
    """Which joints are labelled and not occluded."""

    @property
    def pixels_per_metre(self) -> float:
        return self.body.scale

    @cached_property
    def figure(self) -> Figure:
        """The person as in the photo. Labelled joints lie exactly on their labels."""
        return self.varied(self.body.shape, self.body.angles)

    def varied(self, shape: Floats, angles: Floats) -> Figure:
        """The person in another shape or pose, with the pelvis where it was."""
        model, scale = body_model(), self.body.scale
        markers, vertices = model.skin(shape, angles, self.body.root)
        points = self.projected(markers)
        return Figure(
            points[: len(JOINTS)],
            markers[: len(JOINTS), 2] * scale,
            points[TIPS],
            _in_photo(self.body, vertices) + model.following @ self.corrections,
            vertices[:, 2] * scale,
            model.widths(shape) * scale,
        )

    def projected(self, markers: Floats) -> Floats:
        """(..., markers, 3) from the pelvis, in the camera's axes, as points of the photo."""
        return _in_photo(self.body, markers) + self.corrections[list(MARKERS.values())]

    @cached_property
    def parts(self) -> Overlaps:
        return Overlaps(self.figure, self.body.scale)

    @property
    def overlaps(self) -> dict[str, set[str]]:
        return self.parts.crossed

    @property
    def free_limbs(self) -> tuple[str, ...]:
        """The limbs that neither hide nor are hidden."""
        whole = [name for name, limb in LIMBS.items() if self.visible[list(limb[1:])].all()]
        return tuple(name for name in whole if not self.overlaps[name])


def fit_body(pose: Pose, skeleton: Skeleton, bank: PoseBank | None = None) -> Fit:
    """Raises Unfittable. `bank` settles depth instead of the bundled one; its clips must have y up."""
    found = [skeleton.find(_LABEL_NAMES.get(name, name)) for name in MARKERS]
    label = pose.take(np.array([ABSENT if index is None else index for index in found]))
    _check(label)
    targets, depths = label.points * _Y_DOWN, np.zeros(len(JOINTS), np.int8)
    lifter = Lifter(targets[: len(JOINTS)], bank or bundled_bank())
    solved = [(solve(targets, guess, depths), guess) for guess in lifter.guesses()]
    body, guess = min(solved, key=lambda pair: pair[0].cost)
    if not body.cost < MAX_COST:
        raise Unfittable("no human pose fits the joints; check them, and their left and right")
    depths[CHOOSABLE] = label.depths[CHOOSABLE]
    if depths.any():  # Only now, so that flipping a limb does not turn the torso round.
        body = solve(targets, lifter.with_limbs(guess, depths), depths)
    misses = label.points - _in_photo(body, body_model().markers(body.shape, body.angles, body.root))
    return Fit(body, _corrections(misses), (label.labelled & ~label.occluded)[: len(JOINTS)])


def _check(label: Pose) -> None:
    if label.crowd:
        raise Unfittable("it is a crowd, not one person")
    if not label.labelled[SHOULDERS + HIPS].all():
        raise Unfittable("both shoulders and both hips must be labelled")
    points = label.points[LIMB_JOINTS][label.labelled[LIMB_JOINTS]]
    if len(points) < MIN_JOINTS:
        raise Unfittable(
            f"only {len(points)} of the 12 limb joints are labelled, and {MIN_JOINTS} are needed"
        )
    if np.ptp(points, axis=0).max() < MIN_EXTENT:
        raise Unfittable(f"the person is under {MIN_EXTENT} pixels across")


def _in_photo(body: Body, points: Floats) -> Floats:
    return (points[..., :2] * body.scale + body.origin) * _Y_DOWN


def _corrections(misses: Floats) -> Floats:
    """A joint without a label goes along with those around it."""
    shifts = misses[: len(JOINTS)].copy()
    shifts[PELVIS], shifts[NECK] = shifts[HIPS].mean(0), shifts[SHOULDERS].mean(0)
    shifts[CHEST] = (shifts[PELVIS] + shifts[NECK]) / 2
    face = misses[TIPS.stop :][~np.isnan(misses[TIPS.stop :, 0])]
    if np.isnan(shifts[HEAD, 0]) and len(face):
        shifts[HEAD] = face.mean(0)
    for joint in np.flatnonzero(np.isnan(shifts[:, 0])):
        shifts[joint] = shifts[PARENTS[joint]]
    return shifts
