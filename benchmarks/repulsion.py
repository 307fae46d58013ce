"""The repulsive factor that keeps both legs off one spot (Andriluka et al., as used by Pishchulin et al.).

It closes loops in the tree, so it is solved by loopy belief propagation: each twin sends the other a message,
which is then a part of that joint's own score.
"""

import numpy as np

from posecore.data.skeleton import Skeleton
from posecore.structure.solver import Floats, Indices, joint_marginals

_ROUNDS = 3


def leg_twins(skeleton: Skeleton) -> Indices:
    """Each knee and ankle, with its twin: (joints, 2)."""
    legs = [joint for joint, name in enumerate(skeleton.joints) if name.endswith(("_knee", "_ankle"))]
    pairs = [(joint, skeleton.mirror[joint]) for joint in legs if skeleton.mirror[joint] != joint]
    return np.array(pairs, np.int64).reshape(-1, 2)


def repelled_unaries(
    edges: Indices,
    unaries: Floats,
    priors: Floats,
    limbs: Floats,
    twins: Indices,
    penalties: Floats,
    temperature: float,
) -> Floats:
    """`unaries` with the twins' messages added.

    twins: (joint, twin), listed both ways. penalties: for each row, (the joint's, the twin's candidates).
    """
    joints, others = twins.T
    factors, repelled = np.exp(-penalties / temperature), unaries.copy()
    for _ in range(_ROUNDS):
        marginals = joint_marginals(edges, repelled, priors, limbs, temperature)
        # What a twin believes, apart from what it was told by this joint.
        beliefs = (marginals * np.exp((unaries - repelled) / temperature))[others]
        messages = np.einsum("tab,tb->ta", factors, beliefs / beliefs.sum(axis=1, keepdims=True))
        repelled[joints] = unaries[joints] + temperature * np.log(messages)
    return repelled
