from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from posecore.body.bank import bundled_bank, mean_joints
from posecore.body.fitting import CHOOSABLE, Unfittable, fit_body
from posecore.body.model import COMPONENTS, body_model
from posecore.body.rig import HIGHEST, JOINTS, LIMB_JOINTS, LIMBS, LOWEST, rotation
from posecore.body.variation import NEAR, Sampling, Varier
from posecore.data import edits
from posecore.data.formats import read_labels
from posecore.data.pose import Depth, Pose, match_pose
from posecore.data.skeleton import load_skeleton, unlinked_skeleton
from posecore.errors import PoseError

SKELETON = unlinked_skeleton([JOINTS[joint] for joint in LIMB_JOINTS])
LEFT = {
    "shoulder": (17, -46),
    "elbow": (31, -24),
    "wrist": (41, -3),
    "hip": (10, 0),
    "knee": (16, 39),
    "ankle": (20, 78),
}


def person(**moved):
    """Facing the camera with the limbs a little apart, at about a pixel a centimetre."""
    points = {
        f"{side}_{part}": (sign * x, y)
        for part, (x, y) in LEFT.items()
        for side, sign in (("left", 1), ("right", -1))
    }
    return Pose(np.array([(points | moved)[name] for name in SKELETON.joints], float) + 100)


@pytest.fixture(scope="module")
def fit():
    return fit_body(person(), SKELETON)


def pointing(fit):
    return np.sign(np.diff(fit.figure.depths, prepend=0))[CHOOSABLE]


def test_the_mean_body_is_an_adult_whose_skin_follows_its_bones():
    model, shape, angles = body_model(), np.zeros(COMPONENTS), np.zeros((len(JOINTS), 3))
    _, straight = model.skin(shape, angles, np.eye(3))
    assert 1.65 < np.ptp(straight[:, 1]) < 1.75
    angles[JOINTS.index("left_ankle"), 0] = np.pi / 2
    markers, bent = model.skin(shape, angles, np.eye(3))
    shin, knee = model.weights[:, JOINTS.index("left_ankle")], markers[JOINTS.index("left_knee")]
    assert np.allclose(bent[shin == 0], straight[shin == 0])
    assert np.allclose(bent[shin == 1] - knee, (straight[shin == 1] - knee) @ rotation(angles.sum(0)).T)


def test_the_bank_is_within_the_limits_and_its_mirror_images_are_true():
    bank = bundled_bank()
    assert (bank.angles >= LOWEST - 1e-6).all() and (bank.angles <= HIGHEST + 1e-6).all()
    assert np.allclose(mean_joints(bank.angles[::97].astype(float)), bank.joints[::97], atol=2e-3)


def test_the_fit_lies_on_the_label_and_faces_the_camera(fit):
    assert np.allclose(fit.figure.joints[LIMB_JOINTS], person().points)
    assert np.abs(fit.corrections).max() < 4 and 90 < fit.pixels_per_metre < 115
    assert fit.body.root[2, 2] > 0.9
    columns, rows = person().points.astype(int).T
    assert fit.figure.silhouette((200, 200))[rows, columns].all()


def test_swapped_sides_are_someone_seen_from_behind():
    assert fit_body(person().take(np.array(SKELETON.mirror)), SKELETON).body.root[2, 2] < -0.9


def test_depth_is_recovered_from_a_picture_of_a_captured_pose():
    rng, right = np.random.default_rng(0), []
    bank = bundled_bank()
    for index in rng.choice(np.flatnonzero(bank.ups[:, 1] > 0.95), 15):
        joints = bank.joints[index] @ rotation(np.array([0, rng.uniform(0, 6.3), 0])).T
        found = pointing(fit_body(Pose(joints[LIMB_JOINTS, :2] * (100, -100)), SKELETON))
        true = np.diff(joints[:, 2], prepend=0)[CHOOSABLE]
        right.extend((found * true > 0)[np.abs(true) > 0.05])
    assert np.mean(right) > 0.85


@pytest.mark.parametrize("name", ["fashionpose", "lsp", "coco"])
def test_any_skeleton_with_the_limb_joints_is_fitted(demo_labels, name):
    labels, skeleton = read_labels(demo_labels), load_skeleton(name)
    for photo in labels.photos[:3]:
        pose = match_pose(photo.poses[0], labels.skeleton, skeleton)
        figure = fit_body(pose, skeleton).figure
        assert np.allclose(figure.joints[LIMB_JOINTS], match_pose(pose, skeleton, SKELETON).points)


@pytest.mark.parametrize("depth", [Depth.TOWARDS, Depth.AWAY])
@pytest.mark.parametrize("bone", CHOOSABLE[:2] + CHOOSABLE[-2:])
def test_a_chosen_depth_is_obeyed_and_the_label_stays(fit, bone, depth):
    flipped = fit_body(edits.choose_depth(person(), SKELETON.find(JOINTS[bone]), depth), SKELETON)
    assert pointing(flipped)[CHOOSABLE.index(bone)] == depth
    assert np.allclose(flipped.figure.joints[LIMB_JOINTS], person().points)
    assert flipped.body.root[2, 2] > 0.85


@pytest.mark.parametrize(
    ("pose", "reason"),
    [
        (person(left_hip=(np.nan, np.nan)), "both hips"),
        (person(**dict.fromkeys(np.take(JOINTS, CHOOSABLE[:5]), (np.nan, np.nan))), "only 7 of the 12"),
        (Pose(person().points / 20), "under 16 pixels"),
        (person(left_wrist=(400, 0)), "no human pose"),
        (replace(person(), crowd=True), "crowd"),
    ],
)
def test_who_cannot_be_fitted_gets_a_reason(pose, reason):
    with pytest.raises(Unfittable, match=reason):
        fit_body(pose, SKELETON)


@settings(max_examples=25)
@given(
    arrays(float, (12, 2), elements=st.integers(-60, 60)), st.sampled_from([0, 0.1, 1]), st.floats(0.2, 1000)
)
def test_any_label_is_refused_or_fitted_within_the_limits(noise, share, zoom):
    try:
        fit = fit_body(Pose((person().points * (1 - share) + noise) * zoom), SKELETON)
    except Unfittable:
        return
    assert (fit.body.angles >= LOWEST).all() and (fit.body.angles <= HIGHEST).all()
    assert np.isfinite(Varier(fit).sample(np.random.default_rng(0), Sampling(animate=True)).vertices).all()


def test_a_limb_that_hides_or_is_hidden_is_not_free(fit):
    assert fit.free_limbs == tuple(LIMBS)
    folded = fit_body(person(left_elbow=(22, -21), left_wrist=(0, -25)), SKELETON)
    assert folded.overlaps["left_arm"] == {"torso"} and "left_arm" not in folded.free_limbs
    crossed = fit_body(
        person(left_knee=(5, 39), left_ankle=(-12, 76), right_knee=(-8, 39), right_ankle=(6, 77)), SKELETON
    )
    assert crossed.free_limbs == ("left_arm", "right_arm")
    occluded = fit_body(edits.set_occluded(person(right_ankle=(np.nan, np.nan)), 2, True), SKELETON)
    assert occluded.free_limbs == ("right_arm", "left_leg")


def test_animation_moves_only_free_limbs_to_near_poses():
    fit = fit_body(person(left_elbow=(22, -21), left_wrist=(0, -25)), SKELETON)
    varier, bank = Varier(fit), bundled_bank()
    assert varier.poses > 10
    shifts = np.array([varier.dialled(pose=k).joints - fit.figure.joints for k in range(1, varier.poses + 1)])
    moved = {JOINTS[joint] for joint in np.flatnonzero(np.abs(shifts).max((0, 2)) > 1e-6)}
    assert moved == {"right_elbow", "right_wrist", "left_knee", "left_ankle", "right_knee", "right_ankle"}
    near = bank.angles[bank.distances(fit.body.angles) < NEAR]
    for angles in varier.animations:
        changed = (angles != fit.body.angles).any(1)
        assert (near[:, changed] == angles[changed]).all((1, 2)).any()
    assert Varier(fit, limbs=["left_arm"]).poses == 0


def test_height_and_build_do_what_they_say(fit):
    varier = Varier(fit)
    assert np.array_equal(varier.dialled().vertices, fit.figure.vertices)
    own, tall, stout = (
        np.ptp(f.vertices[:, 1]) for f in (fit.figure, varier.dialled(height=2), varier.dialled(build=2))
    )
    assert 1.1 < tall / own < 1.16 and abs(stout / own - 1) < 0.01
    assert (varier.dialled(build=2).widths / fit.figure.widths).mean() > 1.05


@pytest.mark.parametrize(("gaussian", "spread"), [(False, 3 / 3**0.5), (True, 0.987)])
def test_shapes_keep_within_their_range(gaussian, spread):
    rng = np.random.default_rng(0)
    shapes = np.array([Sampling(3, gaussian).shape(rng) for _ in range(500)])
    assert 2.9 < np.abs(shapes).max() <= 3 and shapes.std() == pytest.approx(spread, rel=0.03)
    with pytest.raises(PoseError, match="0 to 4 standard deviations"):
        Sampling(float("nan"))


def test_the_same_seed_gives_the_same_variant():
    first, second, other = (
        Varier(fit_body(person(), SKELETON))
        .sample(np.random.default_rng(seed), Sampling(animate=True))
        .vertices
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, second) and not np.allclose(first, other)
