"""A figure's bones in the picture. Bone `b` ends at joint `b + 1`: the pelvis ends none."""

import numpy as np
from numpy.typing import NDArray

from ..body.figure import Figure
from ..body.fitting import Fit
from ..body.rig import JOINTS, PARENTS
from .crop import Coordinates

_UPPER_BODY_METRES = 0.5
_ENDS = np.column_stack([PARENTS, np.arange(len(JOINTS))])[1:]


def unit_of(fit: Fit) -> float:
    """A usual upper body at the person's distance, in pixels. Their own shrinks when they bend."""
    return _UPPER_BODY_METRES * fit.pixels_per_metre


def bone_ends(figure: Figure) -> Coordinates:
    return figure.joints[_ENDS]


def bone_depths(figure: Figure) -> NDArray[np.float64]:
    return figure.depths[_ENDS].mean(axis=1)


def thickening(figure: Figure, original: Figure) -> NDArray[np.float64]:
    return (figure.widths[1:] + 1e-6) / (original.widths[1:] + 1e-6)
