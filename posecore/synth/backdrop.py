"""What a synthetic person stands in front of."""

import numpy as np

from . import Unusable
from .crop import Crop, Pixels, Region, resized, signed_distance

_FILLED_SIZE = 56.0
"""The upper body, in pixels, at which a hole is filled. PatchMatch's time follows the area."""
_SOURCE_REACH, _FEATHER = 0.7, 0.04
"""In upper bodies."""
_PATCH_RADIUS = 2


def without_person(picture: Pixels, hole: Region, others: Region, unit: float) -> Pixels:
    """Fill `hole` by PatchMatch (Barnes et al. 2009). Nothing of the `others` is copied into it."""
    import patchmatch

    crop = Crop.around(np.argwhere(hole)[:, ::-1], _SOURCE_REACH * unit, picture, min(_FILLED_SIZE / unit, 1))
    distance = signed_distance(hole)
    unknown = crop.share(distance < _FEATHER * unit) > 0.01
    barred = (crop.share(others) > 0.01) & ~unknown
    if (unknown | barred).mean() > 0.92:
        raise Unusable("the photo shows too little background to remove the person")
    filled = patchmatch.inpaint(
        crop.take(picture), unknown, global_mask=barred if barred.any() else None, patch_size=_PATCH_RADIUS
    )
    share = np.clip(1 - distance[crop.window] / (_FEATHER * unit), 0, 1)[..., None]
    result = picture.copy()
    result[crop.window] = np.rint(share * crop.restore(filled) + (1 - share) * picture[crop.window])
    return result


def random_part(photo: Pixels, size: tuple[int, int], rng: np.random.Generator) -> Pixels:
    """A part of `photo`, mirrored half of the time, brought to `size`."""
    limits = np.array(photo.shape[1::-1])
    largest = float((limits / size).min())
    part = (
        np.multiply(size, rng.uniform(min(max(largest / 2, 1), largest), largest)).astype(int).clip(1, limits)
    )
    left, top = rng.integers(limits - part + 1)
    return resized(photo[top : top + part[1], left : left + part[0]][:, :: rng.choice((-1, 1))], size)
