"""The body model: a mesh and its markers for any shape, posed by linear blend skinning."""

from functools import cache
from importlib.resources import files

import numpy as np

from .rig import (
    BONE_AXES,
    JOINTS,
    LIMBS,
    MARKERS,
    PARENTS,
    Floats,
    articulate,
    frame,
    rotation,
    swing,
    turned,
    unit,
)

COMPONENTS = 20
"""A shape is this many numbers, each in standard deviations from the mean adult."""
_STARTS = [max(parent, 0) for parent in PARENTS]
_CARRIERS = list(MARKERS.values())


class BodyModel:
    """Lengths are in metres, from the pelvis."""

    def __init__(self) -> None:
        with (files("posecore.assets") / "body.npz").open("rb") as file, np.load(file) as baked:
            self.faces = baked["faces"].astype(np.intp)
            arrays = {name: baked[name].astype(float) for name in baked.files}
        self.height, self.build = arrays["height"], arrays["build"]
        """The changes of shape that make someone one standard deviation taller, and stouter."""
        self.weights = arrays["weights"] / arrays["weights"].sum(1, keepdims=True)
        self.bones = self.weights.argmax(1)
        # The mean is the first row of each, so that a shape is one product.
        self._points = np.concatenate([arrays["points"][None], arrays["point_components"]])
        self._widths = np.concatenate([arrays["widths"][None], arrays["width_components"]])
        markers, vertices = np.split(arrays["points"], [len(MARKERS)])
        self._straightening = _straightening(markers)
        from_starts = self._points[:, : len(MARKERS)] - self._points[:, np.take(_STARTS, _CARRIERS)]
        self._offsets = turned(self._straightening[_CARRIERS], from_starts)

        bones = markers[: len(JOINTS)] - markers[_STARTS]
        along = ((vertices[:, None] - markers[_STARTS]) * bones).sum(2) / ((bones**2).sum(1) + 1e-12)
        self.along = along[np.arange(len(along)), self.bones]
        """Where each vertex lies: 0 at the start of its bone, 1 at the end."""
        ends = self.weights * along.clip(0, 1)
        self.following = ends + (self.weights - ends) @ np.eye(len(JOINTS))[_STARTS]
        """(vertices, joints): how far each vertex goes along when a joint is shifted."""

    def offsets(self, shape: Floats) -> Floats:
        """Each marker from the start of its bone, with all angles zero."""
        return _shaped(self._offsets, shape)

    def widths(self, shape: Floats) -> Floats:
        """The mean radius of the body round each bone."""
        return _shaped(self._widths, shape)

    def markers(self, shape: Floats, angles: Floats, root: Floats | None = None) -> Floats:
        """For any number of bodies at once."""
        return self._posed(shape, angles, root)[1]

    def skin(self, shape: Floats, angles: Floats, root: Floats) -> tuple[Floats, Floats]:
        """One body's markers and vertices."""
        turns, markers = self._posed(shape, angles, root)
        turns = turns @ self._straightening
        rest = _shaped(self._points, shape)
        shifts = markers[_STARTS] - turned(turns, rest[_STARTS])
        blended = (self.weights @ turns.reshape(-1, 9)).reshape(-1, 3, 3)
        return markers, turned(blended, rest[len(MARKERS) :]) + self.weights @ shifts

    def _posed(self, shape: Floats, angles: Floats, root: Floats | None) -> tuple[Floats, Floats]:
        offsets = self.offsets(shape)
        turns, joints = articulate(angles, offsets[..., : len(JOINTS), :], root)
        starts = joints[..., np.take(_STARTS, _CARRIERS), :]
        return turns, starts + turned(turns[..., _CARRIERS, :, :], offsets)


@cache
def body_model() -> BodyModel:
    return BodyModel()


def _shaped(table: Floats, shape: Floats) -> Floats:
    return table[0] + np.tensordot(shape, table[1:], 1)


def _straightening(markers: Floats) -> Floats:
    """What turns each bone from where the mesh has it, with the arms lowered and bent, to angle zero."""
    turns = np.tile(np.eye(3), (len(JOINTS), 1, 1))
    for name, (start, middle, end) in LIMBS.items():
        upper, lower = unit(markers[middle] - markers[start]), unit(markers[end] - markers[middle])
        for joint, bone in ((middle, upper), (end, lower)):
            if name.endswith("arm"):  # The elbow must come to bend forwards.
                hinge = np.cross(BONE_AXES[joint], (0, 0, 1))
                turns[joint] = frame(BONE_AXES[joint], hinge) @ frame(bone, np.cross(upper, lower)).T
            else:
                turns[joint] = rotation(swing(bone, BONE_AXES[joint]))
    return turns
