"""The pose bank: motion capture, retargeted to the body."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..data.files import is_file
from ..data.formats.reading import blaming
from ..data.photos import visible_files
from ..errors import PoseError
from .model import COMPONENTS, body_model
from .motion.acclaim import read_amc
from .motion.bvh import read_bvh
from .motion.retargeting import retarget
from .rig import (
    FREE,
    HIGHEST,
    HIPS,
    JOINTS,
    LOWEST,
    MIRROR,
    MIRRORED_TURN,
    SHOULDERS,
    Floats,
    articulate,
    frame,
)

READERS = {".amc": read_amc, ".bvh": read_bvh}
DISTINCT = 0.025
"""Metres of mean joint distance. A frame nearer than this to the last one kept adds nothing."""
MAX_ADDED_POSES = 500_000
Singles = NDArray[np.float32]
_LEFT_FOR_RIGHT = np.array([-1, 1, 1], np.float32)


@dataclass(frozen=True, eq=False)
class PoseBank:
    angles: Singles
    """(poses, joints, 3)."""
    ups: Singles
    """(poses, 3): which way is up, as the pelvis has it."""
    joints: Singles
    """(poses, joints, 3): the mean body's joints in each pose, from its pelvis."""

    @classmethod
    def of(cls, angles: Floats, ups: Floats) -> "PoseBank":
        return cls(*(values.astype(np.float32) for values in (angles, ups, mean_joints(angles))))

    @classmethod
    def joined(cls, banks: Iterable["PoseBank"]) -> "PoseBank":
        return cls(*map(np.concatenate, zip(*((b.angles, b.ups, b.joints) for b in banks), strict=True)))

    def __len__(self) -> int:
        return len(self.angles)

    def with_mirror_images(self) -> "PoseBank":
        angles = self.angles[:, MIRROR] * MIRRORED_TURN.astype(np.float32)
        mirrored = PoseBank(angles, self.ups * _LEFT_FOR_RIGHT, self.joints[:, MIRROR] * _LEFT_FOR_RIGHT)
        return PoseBank.joined([self, mirrored])

    def distances(self, angles: Floats) -> Singles:
        """Each pose's mean joint distance from this one, in metres, with their torsos aligned."""
        apart = self._aligned - _torso_aligned(mean_joints(angles)).astype(np.float32)
        return np.sqrt(np.einsum("pjk,pjk->pj", apart, apart)).mean(1)

    @cached_property
    def _aligned(self) -> Singles:
        return _torso_aligned(self.joints).astype(np.float32)

    def save(self, path: Path) -> None:
        """A byte an angle."""
        steps = (self.angles - LOWEST)[:, FREE] / (HIGHEST - LOWEST)[FREE] * 255
        angles, ups = steps.round().astype(np.uint8), (self.ups * 127).round().astype(np.int8)
        np.savez_compressed(path, angles=angles.T.copy(), ups=ups.T.copy())


def mean_joints(angles: Floats) -> Floats:
    return articulate(angles, body_model().offsets(np.zeros(COMPONENTS))[: len(JOINTS)])[1]


def _torso_aligned(joints: Floats | Singles) -> Floats:
    shoulders, hips = joints[..., SHOULDERS, :].astype(float), joints[..., HIPS, :]
    across = (shoulders + hips)[..., 0, :] - (shoulders + hips)[..., 1, :]
    up_first = frame((shoulders - hips).sum(-2), across)
    return joints @ up_first


@cache
def bundled_bank() -> PoseBank:
    with (files("posecore.assets") / "poses.npz").open("rb") as file, np.load(file) as baked:
        steps, ups = baked["angles"].T, baked["ups"].T
    angles = np.zeros((len(steps), len(JOINTS), 3))
    angles[:, FREE] = LOWEST[FREE] + steps / 255 * (HIGHEST - LOWEST)[FREE]
    return PoseBank.of(angles, ups / 127).with_mirror_images()


def load_bank(clips: Iterable[Path] = ()) -> PoseBank:
    """The bundled poses, and those of these clips and folders of clips, each with its mirror image."""
    return with_bundled(map(read_poses, clip_files(clips)))


def with_bundled(banks: Iterable[PoseBank]) -> PoseBank:
    added: list[PoseBank] = []
    for bank in banks:
        added.append(bank)
        if sum(map(len, added)) > MAX_ADDED_POSES:
            raise PoseError(f"The clips hold more than the limit of {MAX_ADDED_POSES:,} poses.")
    if not added:
        return bundled_bank()
    return PoseBank.joined([bundled_bank(), PoseBank.joined(added).with_mirror_images()])


def clip_files(paths: Iterable[Path]) -> list[Path]:
    """These files, and the clips in these folders and their subfolders."""
    found = []
    for path in paths:
        if is_file(path):
            found.append(path)
        elif names := [name for name in visible_files(path) if name.lower().endswith(tuple(READERS))]:
            found += [path / name for name in sorted(names)]
        else:
            raise PoseError(f"{path}: holds no .amc or .bvh clip")
    return list(dict.fromkeys(found))


def read_poses(path: Path) -> PoseBank:
    """One clip's distinct poses."""
    if (reader := READERS.get(path.suffix.lower())) is None:
        raise PoseError(f"{path}: a clip is a .bvh file, or an .amc file with its .asf beside it")
    clip = reader(path)
    with blaming(path):
        poses = PoseBank.of(*retarget(clip))
    kept = [0]
    for index, joints in enumerate(poses.joints):
        if np.linalg.norm(joints - poses.joints[kept[-1]], axis=1).mean() > DISTINCT:
            kept.append(index)
    return PoseBank(poses.angles[kept], poses.ups[kept], poses.joints[kept])
