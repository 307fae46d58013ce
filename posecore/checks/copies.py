"""Finds photos that are the same picture, though resized, saved again or brightened.

It is far stricter than `training.duplicates`: the next frame of a burst deserves labels of its own.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ..data.photos import load_photo

_SIDE, _BLOCK = 48, 4
_ROUGH_SIDE, _ROUGHLY_SAME = 12, 0.985
_SAME = 0.15
"""The largest mean difference in any block, in standard deviations of the picture's brightness."""
_MOST_TRIED = 16
_BATCH = 256


def thumbnail(path: Path) -> NDArray[np.uint8]:
    grey = cv2.cvtColor(load_photo(path, 8 * _SIDE), cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def find_copies(thumbnails: list[NDArray[np.uint8]]) -> Iterator[tuple[int, int]]:
    """Each copy's index, with that of the first photo that it repeats."""
    rough = np.array([_standard(_shrunk(small, _ROUGH_SIDE)).ravel() / _ROUGH_SIDE for small in thumbnails])
    is_original = np.ones(len(rough), bool)
    for start in range(0, len(rough), _BATCH):
        for index, likeness in enumerate(rough[start : start + _BATCH] @ rough[: start + _BATCH].T, start):
            alike = np.flatnonzero((likeness[:index] > _ROUGHLY_SAME) & is_original[:index])
            for other in alike[np.argsort(-likeness[alike])[:_MOST_TRIED]].tolist():
                difference = np.abs(_standard(thumbnails[index]) - _standard(thumbnails[other]))
                if _shrunk(difference, _SIDE // _BLOCK).max() < _SAME:
                    is_original[index] = False
                    yield index, other
                    break


def _shrunk(picture: NDArray, side: int) -> NDArray:
    return cv2.resize(picture.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)


def _standard(picture: NDArray) -> NDArray[np.float32]:
    values = picture.astype(np.float32)
    return (values - values.mean()) / (values.std() + 1e-3)
