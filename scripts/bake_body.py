"""Bake assets/body.npz from Anny. Needs `pip install anny`, which brings torch; the product needs neither.

python scripts/bake_body.py
"""

import runpy
from pathlib import Path

import anny
import numpy as np
import torch
from anny.shape_distribution import SimpleShapeDistribution

ROOT = Path(__file__).parents[1]
RIG = runpy.run_path(str(ROOT / "posecore/body/rig.py"))  # By path, so that only numpy is needed.
JOINTS, PARENTS, MARKERS = RIG["JOINTS"], RIG["PARENTS"], RIG["MARKERS"]
PEOPLE, COMPONENTS, AGES = 1000, 20, (18.0, 70.0)
PROPORTIONS = [
    f"measure-{measure}-incr"
    for measure in (
        *("upperarm-length", "lowerarm-length", "upperleg-height", "lowerleg-height", "neck-height"),
        *("napetowaist-dist", "waisttohip-dist", "shoulder-dist"),
        *("bust-circ", "waist-circ", "hips-circ", "thigh-circ", "calf-circ", "upperarm-circ"),
    )
]
"""Anny's six phenotypes alone hardly vary one limb against another."""
PROPORTION_SPREAD = 0.25
AS_LABELLED = {"shoulder": (-0.012, 0, 0), "hip": (-0.015, 0.015, 0), "ankle": (-0.005, 0.05, 0)}
"""Metres from Anny's left joints to where people label them, by the proportions of the training sets."""
Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


def both_sides(table):
    return {
        key.replace("*", side.lower()): value.replace("*", side).replace("#", side[0])
        for key, value in table.items()
        for side in ("Left", "Right")
    }


STARTS = both_sides(
    {"chest": "Spine", "neck": "Neck", "upper_neck": "Neck1", "*_shoulder": "*Arm", "*_elbow": "*ForeArm"}
    | {"*_wrist": "*Hand", "*_hip": "*UpLeg", "*_knee": "*Leg", "*_ankle": "*Foot"}
)
"""The bone of Anny's that starts at each marker."""
MERGED = both_sides(
    {
        "chest": "Hips LowerBack",
        "neck": "Spine Spine1",
        "head_top": "Neck Neck1 Head",
        "*_shoulder": "*Shoulder",
        "*_elbow": "*Arm",
        "*_wrist": "*ForeArm *Hand #Thumb *FingerBase *HandFinger1",
        "*_hip": "#HipJoint",
        "*_knee": "*UpLeg",
        "*_ankle": "*Leg *Foot *ToeBase",
    }
)
"""The bones of Anny's that move with the bone that ends at each joint."""


def sample_adults(model):
    torch.manual_seed(0)
    ages = torch.distributions.Uniform(*torch.tensor(AGES, dtype=model.dtype))
    _, phenotypes = SimpleShapeDistribution(model, ages).sample(PEOPLE)
    changes = {name: PROPORTION_SPREAD * torch.randn(PEOPLE, dtype=model.dtype) for name in PROPORTIONS}
    rest = model(phenotype_kwargs=phenotypes, local_changes_kwargs=changes)
    return rest["rest_vertices"].numpy() @ Y_UP.T, rest["rest_bone_heads"].numpy() @ Y_UP.T


def skinning_weights(model):
    own = np.zeros((len(model.vertex_bone_weights), model.bone_count))
    np.add.at(own, (np.arange(len(own))[:, None], model.vertex_bone_indices), model.vertex_bone_weights)
    merged = [[model.bone_labels.index(name) for name in MERGED.get(joint, "").split()] for joint in JOINTS]
    weights = np.stack([own[:, bones].sum(1) for bones in merged], 1).clip(0)
    return weights / weights.sum(1, keepdims=True)


def place_markers(model, vertices, starts, bones):
    markers = {name: starts[:, model.bone_labels.index(bone)] for name, bone in STARTS.items()}
    for part, shift in AS_LABELLED.items():
        markers[f"left_{part}"] = markers[f"left_{part}"] + shift
        markers[f"right_{part}"] = markers[f"right_{part}"] + np.multiply(shift, (-1, 1, 1))
    markers["pelvis"] = (markers["left_hip"] + markers["right_hip"]) / 2
    mean = vertices.mean(0)

    def farthest(joint, direction, among=True):
        return vertices[
            :, np.where((bones == JOINTS.index(joint)) & among, mean @ direction, -np.inf).argmax()
        ]

    middle = np.array([0.0, 1, 1])
    markers["head_top"] = farthest("head_top", (0, 1, 0)) * middle
    markers["nose"] = nose = farthest("head_top", (0, 0, 1)) * middle
    for side, sign in (("left", 1), ("right", -1)):
        markers[f"{side}_ear"] = ear = farthest("head_top", (sign, 0, 0), mean[:, 1] > nose[:, 1].mean())
        markers[f"{side}_eye"] = nose + (ear - nose) * (0.4, 0, 0.25) + (0, 0.035, 0)
        forearm = (markers[f"{side}_wrist"] - markers[f"{side}_elbow"]).mean(0)
        markers[f"{side}_fingers"] = farthest(f"{side}_wrist", forearm)
        markers[f"{side}_toes"] = farthest(f"{side}_ankle", (0, 0, 1))
    return np.stack([markers[name] for name in MARKERS], 1)


def radii(vertices, markers, bones):
    """The mean distance of each bone's skin from it, between its ends."""
    result = np.zeros((len(vertices), len(JOINTS)))
    for joint, parent in enumerate(PARENTS[1:], 1):
        skin = vertices[:, bones == joint] - markers[:, parent, None]
        bone = (markers[:, joint] - markers[:, parent])[:, None]
        along = (skin * bone).sum(2) / (bone**2).sum(2)
        between = (along.mean(0) > 0) & (along.mean(0) < 1)
        if between.any():
            result[:, joint] = np.linalg.norm(skin - along[..., None] * bone, axis=2)[:, between].mean(1)
    return np.where(result > 0, result, result[:, [JOINTS.index("chest")]])


def main():
    model = anny.Anny("cmu_mb", "notoes_collapse10pc", local_changes=PROPORTIONS, skinning_method="lbs")
    vertices, starts = sample_adults(model)
    weights = skinning_weights(model)
    markers = place_markers(model, vertices, starts, weights.argmax(1))
    widths = radii(vertices, markers, weights.argmax(1))
    points = np.concatenate([markers, vertices], 1) - markers[:, :1]
    centred = (points - points.mean(0)).reshape(PEOPLE, -1)
    scores, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    shapes = scores[:, :COMPONENTS] * np.sqrt(PEOPLE)  # In standard deviations.

    def per_deviation(values):
        return np.tensordot(shapes, values - values.mean(0), (0, 0)) / PEOPLE

    stature = np.ptp(vertices[..., 1], axis=1)
    height = per_deviation(stature)
    height /= np.linalg.norm(height)
    build = per_deviation((widths / widths.mean(0)).mean(1))
    build -= (build @ height) * height
    np.savez_compressed(
        ROOT / "assets/body.npz",
        points=points.mean(0).astype(np.float32),
        point_components=per_deviation(points).astype(np.float16),
        widths=widths.mean(0).astype(np.float32),
        width_components=per_deviation(widths).astype(np.float32),
        faces=model.faces.numpy().astype(np.uint16),
        weights=weights.astype(np.float16),
        height=height,
        build=build / np.linalg.norm(build),
    )
    kept = (spreads[:COMPONENTS] ** 2).sum() / (spreads**2).sum()
    print(f"{COMPONENTS} components hold {kept:.2%} of the variance.")
    print(f"Stature is {stature.mean():.2f} m, give or take {stature.std():.2f}.")


if __name__ == "__main__":
    main()
