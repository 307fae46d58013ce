"""The probability that a colour is skin, as a table over RGB."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from .stack import Bytes

SKIN_BITS = 5
SKIN_SHAPE = (1 << SKIN_BITS,) * 3


def fit_skin_table(examples: Iterable[tuple[Bytes, NDArray[np.bool_]]]) -> Bytes:
    """Fit the table to (RGB photo, skin mask) pairs: 255 P(skin | colour), with equal priors."""
    from scipy.ndimage import gaussian_filter

    counts = np.zeros((2, np.prod(SKIN_SHAPE)))
    for photo, is_skin in examples:
        colours = np.ravel_multi_index(tuple(np.moveaxis(photo >> (8 - SKIN_BITS), 2, 0)), SKIN_SHAPE)
        for label in (False, True):
            counts[int(label)] += np.bincount(colours[is_skin == label], minlength=counts.shape[1])
    other, skin = (gaussian_filter(row.reshape(SKIN_SHAPE), 0.7) / row.sum() for row in counts)
    unseen = 1e-6  # A colour that no photo had is not skin.
    return np.round(255 * skin / (skin + other + unseen)).astype(np.uint8)


@cache
def bundled_skin_table() -> Bytes:
    with (files("posecore.assets") / "skin.npy").open("rb") as file:
        return np.load(file)
