"""Pin and re-solve: place one joint, and have the untouched ones follow."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..data.edits import place_joint
from ..data.pose import ABSENT, Origin, Points, Pose, match_joints, matching_order, upright_turns
from ..data.sides import flips, swap_order
from ..data.skeleton import Skeleton
from ..errors import PoseError
from ..estimation.estimator import Estimator
from ..estimation.search import SMALLEST_UPPER_BODY
from ..features.stack import Bytes
from ..features.views import Pyramid
from ..paper.reading import read_whole
from ..structure.geometry import body_size
from . import companions
from .drafts import Joints, as_draft, untouched
from .pinned import STAY, TWIN, PinnedStructure, Solution

_GROSS = 0.35
"""In upper bodies: a longer drag says that the model took the wrong limb, so the structure is solved."""
_LEAST_JUMP = 0.1
"""In upper bodies: a joint whose new place is nearer than this keeps its precise one."""
_JUMPED = 0.5
"""The most confidence in a joint that the structure has moved."""
_LONGEST = 1.5
"""Of a limb's usual length."""
_SAME_PERSON = 0.5
"""In upper bodies: the median distance of the joints."""


def _linked(skeleton: Skeleton, moved: Joints, seed: Joints) -> Joints:
    """The moved joints that limbs and twins join to `seed`. A jump elsewhere would go unnoticed."""
    reached, links = seed.copy(), np.array([*skeleton.edges, *enumerate(skeleton.mirror)])
    links = links[(moved | seed)[links].all(axis=1)]
    for _ in range(moved.sum()):
        reached[links[reached[links].any(axis=1)]] = True
    return reached


class Resolver:
    """For one person. Making it reads the photo around them, so the pose may be any model's, of any age."""

    def __init__(
        self, estimator: Estimator, photo: Bytes, pose: Pose, skeleton: Skeleton | None = None
    ) -> None:
        """skeleton: the pose's, if it is not the model's."""
        if not pose.labelled.any():
            raise PoseError("A pose without joints can't be re-solved.")
        self.model = model = estimator.model
        self.skeleton = skeleton or model.skeleton
        self._around, pyramid = pose.points, Pyramid(np.ascontiguousarray(photo))
        self._corner = pyramid.high - 0.5
        self._to_model = matching_order(self.skeleton, model.skeleton)
        self._before: tuple[bytes, Solution] | None = None
        points, known = match_joints(pose.points, self.skeleton, model.skeleton), pose.points[pose.labelled]
        size = body_size(points, model.skeleton, model.proportions)
        self._upper_body = max(size, 1.0) if size else max(np.ptp(known, axis=0).max() / 3, 1.0)
        self._structure = None
        if size:  # Or else the model knows none of this pose's limbs.
            size = max(size, SMALLEST_UPPER_BODY, np.ptp(known, axis=0).max() / 10)
            reading = (
                read_whole(model, pyramid, max(size, max(pyramid.size) / 20))
                if model.paper
                else estimator.read_near(pyramid, known, size, upright_turns(points, model.skeleton))
            )
            self._view, self._structure = reading.view, PinnedStructure(model, reading)

    def is_for(self, pose: Pose) -> bool:
        """Whether `pose` is still about where the photo was read. Sides may have been swapped since."""
        nearest = np.linalg.norm(pose.points[pose.labelled, None] - self._around, axis=2)
        return bool(np.median(np.nanmin(nearest, axis=1)) <= _SAME_PERSON * self._upper_body)

    def pin(self, pose: Pose, joint: int, point: ArrayLike, may_turn: bool = False) -> Pose:
        """`pose` with `joint` placed at `point`, and its untouched joints where they then belong.

        An estimate gives a draft, which can be pinned again. In a label, no other joint moves.
        may_turn: sides are the person's own, so a shoulder or hip on its twin's place turns them round.
        """
        pose, pin, skeleton = as_draft(pose), np.asarray(point, float), self.skeleton
        placed, free = place_joint(pose, joint, *pin), untouched(pose)
        free[joint] = False
        if pose.confidences is None or not free.any() or not pose.labelled[joint]:
            return placed
        swapped = companions.exchanged(pose.points, skeleton, joint, pin, self._upper_body, free, may_turn)
        start = np.where(swapped[:, None], pose.points[list(skeleton.mirror)], pose.points)
        drag = pin - start[joint]
        points = start + companions.shifts(start, skeleton, joint, drag, self._upper_body)
        points[joint], has_jumped = pin, np.zeros(len(points), bool)
        if np.hypot(*(pin - pose.points[joint])) > _GROSS * self._upper_body:
            jumps = self._jumps(pose, start, joint, pin, free & ~swapped)
            solved = np.where(np.isnan(jumps), points, jumps)
            points = companions.pulled(start, solved, skeleton, self._upper_body, free, self._corner)
            has_jumped = ~np.isnan(jumps[:, 0]) | free & (points != solved).any(axis=1)
        followed = placed
        for other in np.flatnonzero(has_jumped | free & (points != pose.points).any(axis=1)).tolist():
            followed = place_joint(followed, other, *np.clip(points[other], 0, self._corner))
        doubted = np.where(pose.labelled, np.minimum(pose.confidences, _JUMPED), _JUMPED)
        confidences = np.where(has_jumped, doubted, pose.confidences)
        return replace(followed, origins=placed.origins, confidences=confidences)

    def _jumps(self, pose: Pose, start: Points, joint: int, pin: Points, free: Joints) -> Points:
        """The new places of the joints for which the pin changes the best pose; NaN for the others.

        Where the structure would differ from the pose even without the pin, the pose stands. So does a joint
        whose limb would leave the photo: only the user takes a joint out of view.
        """
        model, structure, jumps = self.model, self._structure, np.full_like(start, np.nan)
        # The model names every person as if they faced the camera.
        sources = self._to_model[swap_order(model.skeleton, *flips(start, self.skeleton))]
        if structure is None or joint not in sources:
            return jumps
        is_shared, is_dragged, view = sources != ABSENT, sources == joint, self._view
        old, new = (np.where(is_shared[:, None], points[sources], np.nan) for points in (pose.points, start))
        absent = is_shared & np.isnan(old[:, 0])
        pinned = is_shared & ~free[sources] & ~absent
        new[is_dragged] = pin
        key = old.tobytes() + pinned.tobytes()
        if self._before is None or self._before[0] != key:  # The same for a whole drag.
            self._before = key, structure.solve(view.to_cells(old), pinned, absent)
        # A neighbour that the model put outside comes back if its limb can no longer reach the photo's edge.
        reach, to_edge = self._reach_from(is_dragged), min(*pin, *(self._corner - pin))
        returning = absent & (pose.outside & (pose.origins == Origin.ACCEPTED))[sources] & (reach < to_edge)
        solution = structure.solve(view.to_cells(new), pinned, absent & ~returning)
        changed = (solution.chosen != STAY) & (solution.cells != self._before[1].cells).any(axis=1)
        changed &= ~structure.on_exit_marks(solution.cells)
        if not (changed | returning).any():
            return jumps
        places = view.to_photo(structure.refined(solution.cells))
        places = np.where((solution.chosen == TWIN)[:, None], new[list(model.skeleton.mirror)], places)
        changed &= np.linalg.norm(places - new, axis=1) > _LEAST_JUMP * self._upper_body
        changed |= returning & (np.linalg.norm(places - pin, axis=1) < reach)
        changed &= _linked(model.skeleton, changed | (pinned & (new != old).any(axis=1)), is_dragged)
        jumps[sources[changed]] = places[changed]
        return jumps

    def _reach_from(self, is_dragged: Joints) -> NDArray[np.float64]:
        """How far each of the model's joints can be from the dragged one: infinite if it is no neighbour."""
        reach = np.full(len(is_dragged), np.inf)
        for ends, usual in zip(self.model.mixture.edges, self.model.proportions, strict=True):
            if is_dragged[ends].any():
                reach[ends] = _LONGEST * usual * self._upper_body
        return reach
