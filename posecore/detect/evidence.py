"""The joint model: a detection's likelihood, multiplied into the torso's (Pishchulin et al., section 4.2)."""

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from ..features.stack import GRID, lanes_for
from ..features.views import Coordinates, View
from .boxes import Corners
from .detector import Detection

NO_DETECTION = 1e-3
"""The likelihood of a torso that no detection predicts."""
_HALF_WIDTH, _SPREAD = 0.3, 0.25
"""In upper bodies: from an end of the torso to its two joints, and the regression's error."""
_WEIGHT = 2.0
"""Beside 1 for a joint's log odds, as the structure and the limb scores have weights of their own."""
_BOX_SLOPE = 100.0


def _grid_points(view: View) -> Coordinates:
    """(rows, columns, 2) in the photo."""
    return view.to_photo(GRID * np.indices(view.grid_shape, float)[::-1].transpose(1, 2, 0))


def box_evidence(box: Corners, joints: int, view: View) -> NDArray[np.float32]:
    """Log odds that keep every joint inside a box."""
    places = _grid_points(view)
    beyond = np.linalg.norm(places - places.clip(*box), axis=2, keepdims=True) / np.ptp(box, axis=0).max()
    return np.repeat(-np.minimum(_BOX_SLOPE * beyond, 8), lanes_for(joints), axis=2).astype(np.float32)


def torso_evidence(detections: list[Detection], skeleton: Skeleton, view: View) -> NDArray[np.float32]:
    """Log odds to add to a layer's maps. The four joints of the torso share the factor.

    Its peak is 0: a constant changes no pose, and would spoil the calibration of the scores.
    """
    rows, columns = view.grid_shape
    evidence = np.zeros((rows, columns, lanes_for(len(skeleton))), np.float32)
    if skeleton.torso is None:
        return evidence
    places = _grid_points(view)
    likelihoods = np.full((rows, columns, 2), NO_DETECTION)
    for detection in detections:
        if detection.torso is not None:
            apart = np.linalg.norm(places[:, :, None] - detection.torso, axis=3) / detection.upper_body
            falling = np.exp(-np.square(np.maximum(apart - _HALF_WIDTH, 0) / _SPREAD) / 2)
            likelihoods = np.maximum(likelihoods, detection.likelihood * falling)
    logs = np.log(likelihoods / likelihoods.max())
    evidence[..., list(skeleton.torso)] = np.repeat(logs, 2, axis=2) * (_WEIGHT / len(skeleton.torso))
    return evidence
