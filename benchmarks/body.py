"""How well the body is fitted: depth on motion capture that the bank lacks, and failures on real labels.

python benchmarks/body.py DATA [--poses 300]
"""

import argparse
import time
from pathlib import Path

import numpy as np

from posecore.body.bank import PoseBank, read_poses
from posecore.body.fitting import CHOOSABLE, Unfittable, fit_body
from posecore.body.rig import JOINTS, LIMB_JOINTS, PARENTS, rotation, swing, unit
from posecore.body.variation import Sampling, Varier
from posecore.data.formats import read_labels
from posecore.data.pose import Pose
from posecore.data.skeleton import unlinked_skeleton

LABEL_NOISE, PLAIN_DEPTH, PIXELS_PER_METRE = 0.02, 0.05, 100
"""In metres: how far labels stray, and how far a bone must point for its direction to be scored."""
SETS = ("parse/train.json", "lsp/train.json", "fashionista/train.json", "street/model_labelled.json")


def depth_on_unseen_subjects(folder, count):
    """Every third subject is held out. Their poses are seen upright, from any side, with noisy labels."""
    clips = sorted(folder.glob("*.amc"))
    held_out = sorted({clip.stem.split("_")[0] for clip in clips})[::3]
    known, unseen = (
        PoseBank.joined(
            read_poses(clip) for clip in clips if (clip.stem.split("_")[0] in held_out) == is_held
        )
        for is_held in (False, True)
    )
    bank, rng = known.with_mirror_images(), np.random.default_rng(0)
    skeleton = unlinked_skeleton([JOINTS[joint] for joint in LIMB_JOINTS])
    errors, flat_errors, right = [], [], []
    for index in rng.choice(len(unseen), count, replace=False):
        upright = rotation(swing(unit(unseen.ups[index].astype(float)), np.array([0.0, 1, 0])))
        joints = unseen.joints[index] @ (rotation(np.array([0, rng.uniform(0, 2 * np.pi), 0])) @ upright).T
        seen = joints[LIMB_JOINTS, :2] * (1, -1) + rng.normal(0, LABEL_NOISE, (len(LIMB_JOINTS), 2))
        depths = fit_body(Pose(seen * PIXELS_PER_METRE), skeleton, bank).figure.depths / PIXELS_PER_METRE
        errors.append(np.abs(depths - joints[:, 2])[LIMB_JOINTS].mean())
        flat_errors.append(np.abs(joints[LIMB_JOINTS, 2]).mean())
        found, true = (z[CHOOSABLE] - z[np.take(PARENTS, CHOOSABLE)] for z in (depths, joints[:, 2]))
        right.extend((found * true > 0)[np.abs(true) > PLAIN_DEPTH])
    print(
        f"Depth error {1000 * np.mean(errors):.0f} mm; a flat pose's is {1000 * np.mean(flat_errors):.0f} mm."
    )
    print(f"{np.mean(right):.0%} of bones point the right way.")


def fits_on_labels(path, count):
    labels, rng = read_labels(path), np.random.default_rng(0)
    poses, rows = [photo.poses[0] for photo in labels.photos[:count]], []
    for pose in poses:
        start = time.perf_counter()
        try:
            varier = Varier(fit_body(pose, labels.skeleton))
        except Unfittable:
            continue
        moves, ready = varier.poses > 0, time.perf_counter()
        varier.sample(rng, Sampling(animate=True))
        rows.append((moves, ready - start, time.perf_counter() - ready))
    moves, fitting, varying = np.transpose(rows)
    print(
        f"{path.parent.name}: {len(rows)} of {len(poses)} fitted, {moves.sum():.0f} can be animated; "
        f"{1000 * np.median(fitting):.0f} ms a person, {1000 * np.median(varying):.1f} ms a variant."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--poses", type=int, default=300)
    args = parser.parse_args()
    depth_on_unseen_subjects(args.data / "mocap", args.poses)
    for name in SETS:
        fits_on_labels(args.data / name, args.poses)
