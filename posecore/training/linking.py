"""A tree for joints that a label file leaves unlinked, and that so all hang from the first."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from ..data.pose import as_places
from ..data.skeleton import Skeleton, spanning_tree
from .screening import Poses, extents_of

_MOST_BRANCHES = 5
"""A hand has as many at its root."""
_POSES_WEIGHED = 300


def lacks_links(skeleton: Skeleton) -> bool:
    return skeleton.parents.count(skeleton.root) > _MOST_BRANCHES


def linked_by(poses: Poses, skeleton: Skeleton) -> Skeleton:
    """Other links stay. The root's give way to those between the joints that move most alike."""
    poses = poses[:: 1 + len(poses) // _POSES_WEIGHED]
    extents = extents_of(poses)
    places = np.ma.masked_invalid(as_places(poses)) / np.ma.masked_equal(extents, 0)[:, None]
    spreads = np.array(
        [abs((places - own[:, None]).anom(axis=0)).mean(axis=0).filled(np.inf) for own in places.T]
    )
    steadiest = sorted(combinations(range(len(skeleton)), 2), key=spreads.__getitem__)
    stated = [edge for edge in skeleton.edges if skeleton.root not in edge]
    # The root is taken for the head, which photos often cut off.
    root = int((places - places.mean(axis=1)[:, None]).imag.mean(axis=0).argmin())
    return replace(skeleton, parents=spanning_tree(len(skeleton), root, [*stated, *steadiest]))
