"""A detector as the model file's arrays. Kernels check no bounds, so what they index with is checked here."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import PoseError
from ..features.skin import SKIN_SHAPE
from ..kernels.simd import LANES
from .detector import MEASURES, Detector
from .matching import LARGEST_ROOT, PART, Filters

Reader = Callable[[str, type, tuple[int | None, ...]], NDArray[Any]]
"""Gives the named array, if it has this type and shape, and finite numbers. None is any length but 0."""
_MOST_COMPONENTS, _MOST_PARTS = 32, 16


def detector_arrays(detector: Detector) -> dict[str, NDArray[Any]]:
    others: dict[str, NDArray[Any]] = {
        "regressions": detector.regressions,
        "sigmoid": detector.sigmoid,
        "skin": detector.skin,
    }
    return detector.components._asdict() | others


def read_detector(read: Reader) -> Detector:
    anchors = read("anchors", np.int64, (None, None, 2))
    count, parts = anchors.shape[:2]
    shapes, roots = (
        read("shapes", np.int64, (count, 2)),
        read("roots", np.float32, (count, None, None, LANES)),
    )
    if not (
        count <= _MOST_COMPONENTS
        and parts <= _MOST_PARTS
        and max(roots.shape[1:3]) <= LARGEST_ROOT
        and ((shapes > 0) & (shapes <= roots.shape[2:0:-1])).all()
        and ((anchors >= 0) & (anchors <= 2 * shapes[:, None] - PART)).all()
    ):
        raise PoseError("its detector has a filter that is out of range")
    filters = Filters(
        shapes,
        read("screens", np.float32, roots.shape),
        roots,
        read("parts", np.float32, (count, parts, PART, PART, LANES)),
        anchors,
        read("costs", np.float32, (count, parts, 2)),
        read("biases", np.float32, (count, 2)),
    )
    regressions = read("regressions", np.float64, (count, 2 * parts + 1, MEASURES))
    return Detector(
        filters, regressions, read("sigmoid", np.float64, (2,)), read("skin", np.uint8, SKIN_SHAPE)
    )
