"""PCK, PCP and accuracy curves, in percent. A figure that nothing was labelled for is None."""

import numpy as np
from numpy.typing import NDArray

from ..data.skeleton import Skeleton
from .pairs import Pairs, distances

Figures = dict[str, float | None]

SIDES = ("left", "right")
LIMB_JOINTS = tuple(
    f"{side}_{joint}" for joint in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle") for side in SIDES
)
LIMBS = {
    "upper_leg": ("hip", "knee"),
    "lower_leg": ("knee", "ankle"),
    "upper_arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
}
PARTS = ("torso", *LIMBS, "head")
PCK_THRESHOLDS = (0.1, 0.15, 0.2)
CURVE_THRESHOLDS = tuple(step / 100 for step in range(51))
ALL_JOINTS = "limb joints"


def percent_within(errors: NDArray[np.float64], limit: float) -> float | None:
    counted = errors[~np.isnan(errors)]
    return round(100 * float((counted <= limit).mean()), 1) if counted.size else None


def pck(pairs: Pairs) -> Figures:
    """The share of the 12 limb joints, and of noses, within a fraction of the upper body."""
    limb_errors = _errors_of(pairs, *LIMB_JOINTS)
    figures = {f"pck@{limit}": percent_within(limb_errors, limit) for limit in PCK_THRESHOLDS}
    nose = None if _is_never_predicted(pairs, "nose") else percent_within(_errors_of(pairs, "nose"), 0.1)
    return figures | {"pck_nose@0.1": nose}


def pcp(pairs: Pairs, loose: bool = False) -> Figures:
    """The share of parts whose two ends lie within half the part's length: each, or if `loose` on average."""
    excess = {
        part: part_excess(pairs.skeleton, pairs.labels, pairs.predictions, part, loose) for part in PARTS
    }
    groups = {"": PARTS, "_limbs": tuple(LIMBS)} | {f"_{part}": (part,) for part in PARTS}
    figures = {
        key: percent_within(np.concatenate([excess[part] for part in parts]), 0)
        for key, parts in groups.items()
    }
    if _is_never_predicted(pairs, "head_top"):
        figures |= {"": None, "_head": None}
    return {("loose_pcp" if loose else "pcp") + key: value for key, value in figures.items()}


def part_excess(
    skeleton: Skeleton,
    labels: NDArray[np.float64],
    guesses: NDArray[np.float64],
    part: str,
    loose: bool = False,
) -> NDArray[np.float64]:
    """For each of the part's sticks, by how much its ends miss half its length. NaN where unlabelled."""
    true, guessed = _sticks(skeleton, labels, part), _sticks(skeleton, guesses, part)
    ends = distances(true, guessed)
    return (ends.mean(1) if loose else ends.max(1)) - np.linalg.norm(true[:, 0] - true[:, 1], axis=-1) / 2


def accuracy_curves(pairs: Pairs) -> dict[str, list[float]]:
    """PCK at each of CURVE_THRESHOLDS: for the limb joints together, then for each joint that has a score."""
    errors = {ALL_JOINTS: _errors_of(pairs, *LIMB_JOINTS)} | {
        name: pairs.errors[:, joint]
        for joint, name in enumerate(pairs.skeleton.joints)
        if pairs.ever_predicted[joint]
    }
    return {
        name: [percent_within(values, limit) or 0.0 for limit in CURVE_THRESHOLDS]
        for name, values in errors.items()
        if not np.isnan(values).all()
    }


def _errors_of(pairs: Pairs, *names: str) -> NDArray[np.float64]:
    return pairs.errors[:, np.isin(pairs.skeleton.joints, names)]


def _is_never_predicted(pairs: Pairs, name: str) -> bool:
    errors = _errors_of(pairs, name)
    labelled = not np.isnan(errors).all()
    return labelled and not pairs.ever_predicted[pairs.skeleton.joints.index(name)]


def _sticks(skeleton: Skeleton, points: NDArray[np.float64], part: str) -> NDArray[np.float64]:
    """(sticks, 2 ends, 2): one a photo for the head and the torso, two for a limb."""

    def at(name: str) -> NDArray[np.float64]:
        joints = skeleton.joints
        return points[:, joints.index(name)] if name in joints else np.full((len(points), 2), np.nan)

    if part == "head":
        ends = [at("neck"), at("head_top")]
    elif part == "torso":
        ends = [(at(f"left_{joint}") + at(f"right_{joint}")) / 2 for joint in ("hip", "shoulder")]
    else:
        ends = [np.concatenate([at(f"{side}_{joint}") for side in SIDES]) for joint in LIMBS[part]]
    return np.stack(ends, axis=1)
