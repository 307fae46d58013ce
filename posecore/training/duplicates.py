"""Finds photos that are nearly the same: copies, retouches and the frames of a burst."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ..data.photos import load_photo
from ..running.parallel import map_with_progress
from ..running.progress import Progress, no_progress
from .stage_names import CHECKING, GROUPING

ALIKE = 0.83
"""The likeness above which two photos are one shot. It is low, since a needless pairing costs little."""
_SIDE = 48
_BATCH = 64


def signature(path: Path) -> NDArray[np.float32]:
    """A unit vector. The product of two is the mean likeness of layout, colours and the middle's colours.

    Layout alone changes when the person or the camera moves; colours alone recur in any outfit in black.
    """
    small = cv2.resize(load_photo(path, 2 * _SIDE), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    layout = cv2.resize(small, (8, 8), interpolation=cv2.INTER_AREA).astype(np.float32)
    middle = np.ascontiguousarray(small[_SIDE // 6 : -_SIDE // 6, _SIDE // 3 : -_SIDE // 3])
    colours = (cv2.calcHist([part], [0, 1, 2], None, [8] * 3, [0, 256] * 3) for part in (small, middle))
    parts = [layout - layout.mean(axis=(0, 1)) + 1e-3, *map(np.sqrt, colours)]
    return np.concatenate([part.ravel() / np.linalg.norm(part) for part in parts]) / np.float32(3**0.5)


def group_alike(paths: Sequence[Path], progress: Progress = no_progress) -> NDArray[np.int64]:
    return group_signatures(np.array(map_with_progress(signature, paths, CHECKING, progress)), progress)


def group_signatures(signatures: NDArray[np.float32], progress: Progress) -> NDArray[np.int64]:
    """A number for each photo, shared by all that a chain of likenesses joins, as it does a long burst."""
    groups = np.arange(len(signatures))
    for start in range(0, len(groups), _BATCH):
        end = min(start + _BATCH, len(groups))
        for is_alike in signatures[start:end] @ signatures[:end].T > ALIKE:
            if len(joined := np.unique(groups[:end][is_alike])) > 1:
                groups[np.isin(groups, joined)] = joined[0]
        progress(GROUPING, end, len(groups))
    return groups
