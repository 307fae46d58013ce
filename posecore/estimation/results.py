"""What an estimate consists of: poses, and the confidence maps that led to them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..data.pose import Pose
from ..data.skeleton import Skeleton

if TYPE_CHECKING:
    from ..detect.detector import Detection
    from .reading import Reading


@dataclass(frozen=True, eq=False)
class Maps:
    """A layer's confidence in each joint, on a grid over part of the photo."""

    values: NDArray[np.float32]
    """(rows, columns, joints), 0..1."""
    origin: tuple[float, float]
    """The photo's x, y at the centre of `values[0, 0]`."""
    step: float
    """Photo pixels from one grid point to the next."""


@dataclass(frozen=True, eq=False)
class Estimate:
    skeleton: Skeleton
    poses: list[Pose]
    """Best first. Empty when no person was found."""
    layers: tuple[Maps, ...]
    """The base's if `has_base`, layer 1, then layer 2. With no person found, those of the likeliest place."""
    upper_body: float
    """The scale at which the maps were computed, in photo pixels."""
    reading: "Reading | None" = None
    """The engine's own account of the maps and the pose, for inspection."""
    has_base: bool = False
    detection: "Detection | None" = None
    """What the people detector made of this person, if it found them."""
