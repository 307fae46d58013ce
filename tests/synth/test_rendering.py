from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.body.variation import Sampling
from posecore.data.mask import Mask
from posecore.data.pose import Pose
from posecore.synth import Unusable
from posecore.synth.raster import paint
from posecore.synth.subject import prepare

SEEDS = st.integers(0, 10**6)
ANIMATED = Sampling(3, animate=True)
BLACK = np.zeros((300, 300, 3), np.uint8)
DOT = (0, 0, 255)


@pytest.fixture(scope="module")
def dotted(studio):
    """A person with a blue dot on each joint."""
    photo, poses, (mask,) = studio.shoot((160, 90), unit=80, size=(320, 380))
    photo[..., 2] = np.minimum(photo[..., 2], photo[..., 0])
    for point in poses[0].points:
        cv2.circle(photo, np.rint(point * 16).astype(int).tolist(), 3 * 16, DOT, -1, cv2.LINE_AA, 4)
    return prepare(photo, [replace(poses[0], mask=Mask.of(mask))], 0, studio.skeleton)


@given(SEEDS, st.booleans())
def test_the_labels_move_with_the_pixels(dotted, seed, is_moved):
    pixels, (pose,) = dotted.sample(np.random.default_rng(seed), ANIMATED, BLACK if is_moved else None)
    is_dot = pixels[..., 2].astype(int) - pixels[..., 0] > 100
    dots = cv2.connectedComponentsWithStats(is_dot.view(np.uint8))[3][1:]
    assert len(dots) == len(pose.points)
    assert np.linalg.norm(pose.points[:, None] - dots, axis=2).min(axis=1).max() < 1


@given(SEEDS)
def test_the_person_stays_in_one_piece_and_brings_no_halo(studio, dotted, seed):
    pixels = dotted.sample(np.random.default_rng(seed), ANIMATED, BLACK).pixels
    assert cv2.connectedComponents(pixels.any(axis=2).view(np.uint8))[0] == 2
    assert (pixels[..., 1].astype(int) - pixels[..., 0] > 30).mean() < 1e-3


@pytest.mark.parametrize("swing", [False, True])
def test_animating_or_swinging_moves_limbs_and_leaves_the_hips(studio, dotted, swing):
    rng, only_pose = np.random.default_rng(0), Sampling(reshape=False, animate=not swing)
    points = np.array([dotted.sample(rng, only_pose, swing=swing).poses[0].points for _ in range(20)])
    spread = (points - points[:, list(studio.skeleton.torso)].mean(1, keepdims=True)).std(axis=0).max(axis=1)
    assert spread[studio.skeleton.find("left_wrist")] > 3 * spread[studio.skeleton.find("left_hip")] + 2


def test_an_unchanged_body_gives_the_photo_back(dotted):
    pixels, (pose,) = dotted.render(dotted.fit.figure)
    assert np.abs(pose.points - dotted.pose.points).max() < 1e-6
    assert np.abs(pixels.astype(int) - dotted.picture)[dotted.distance < 0].mean() < 3


def test_the_weights_are_bounded_and_sum_to_one(dotted):
    assert dotted.mesh.weights.min() >= 0
    assert np.allclose(dotted.mesh.weights.sum(axis=1), 1)


def test_no_ghost_is_left_in_the_background(studio):
    photo, poses, _ = studio.shoot()
    assert studio.is_green(prepare(photo, poses, 0, studio.skeleton).backdrop).all()


def test_a_limb_that_the_cut_out_joins_to_the_body_is_not_animated(studio):
    photo, (pose,), (mask,) = studio.shoot()
    free = prepare(photo, [replace(pose, mask=Mask.of(mask))], 0, studio.skeleton).varier.limbs
    skirt = map(studio.skeleton.find, ("left_hip", "left_ankle", "right_ankle", "right_hip"))
    cv2.fillConvexPoly(mask.view(np.uint8), pose.points[list(skirt)].astype(np.int32), 1)
    skirted = prepare(photo, [replace(pose, mask=Mask.of(mask))], 0, studio.skeleton).varier.limbs
    assert "left_leg" in free
    assert skirted == ["left_arm", "right_arm"]


def test_a_neighbour_keeps_their_pixels_and_label_and_is_not_copied(studio):
    photo, poses, masks = studio.shoot((70, 45), (165, 45), size=(240, 190))
    subject, rng = prepare(photo, poses, 0, studio.skeleton), np.random.default_rng(0)
    window = subject.crop.window
    assert not (subject.mask & masks[1]).any()
    assert studio.is_green(subject.backdrop)[masks[0][window]].all()
    assert (subject.backdrop == photo[window])[masks[1][window]].mean() > 0.97

    neighbour = subject.sample(rng, ANIMATED).poses[1]
    assert np.allclose(neighbour.points + subject.crop.low, poses[1].points)
    assert len(subject.sample(rng, ANIMATED, BLACK).poses) == 1


def test_a_neighbour_with_only_a_box_keeps_it(studio):
    photo, poses, _ = studio.shoot((70, 45), (165, 45), size=(240, 190))
    boxed = Pose(np.full_like(poses[1].points, np.nan), box=(120, 15, 70, 150))
    subject = prepare(photo, [poses[0], boxed], 0, studio.skeleton)
    assert subject.render(subject.fit.figure).poses[1].box == pytest.approx(boxed.box)


def test_people_in_each_others_arms_are_refused(studio):
    photo, poses, _ = studio.shoot((75, 45), (82, 47))
    with pytest.raises(Unusable, match="overlaps someone else"):
        prepare(photo, poses, 0, studio.skeleton)


def test_legs_that_the_frame_cuts_off_never_end_in_mid_air(studio):
    photo, (pose,), _ = studio.shoot(size=(160, 130))
    pose = replace(pose, points=np.where(pose.points[:, 1:] < 130, pose.points, np.nan))
    subject, rng = prepare(photo, [pose], 0, studio.skeleton), np.random.default_rng(0)
    for _ in range(20):
        last_rows = subject.sample(rng, ANIMATED, BLACK).pixels[-2]
        assert cv2.connectedComponents(last_rows.any(axis=1)[None].view(np.uint8))[0] == 3


@given(SEEDS)
def test_a_pixel_between_two_triangles_is_painted_once(seed):
    corners = np.array(
        [(0, 0), (16, 0), (16, 16), (0, 16), np.random.default_rng(seed).integers(1, 16, 2)], float
    )
    picture, cover = np.zeros((16, 16, 3), np.uint8), np.zeros((16, 16), np.uint8)
    fan = np.array([(side, (side + 1) % 4, 4) for side in range(4)])
    paint(picture, cover, np.full((17, 17, 4), (200, 200, 200, 102), np.uint8), corners, corners, fan)
    assert (picture == 80).all()


def test_recolouring_dyes_the_clothes_and_leaves_the_face_and_the_wall(studio, dotted):
    rng, same_body = np.random.default_rng(0), Sampling(reshape=False)
    shots = np.array([dotted.sample(rng, same_body, recolour=True).pixels for _ in range(8)])
    spread, points = shots.std(axis=0).mean(axis=2), dotted.pose.points
    chest, nose = points[list(studio.skeleton.torso)].mean(axis=0).astype(int), points[0].astype(int)
    assert spread[chest[1], chest[0]] > 20
    assert spread[nose[1], nose[0]] < 1
    assert not spread[dotted.distance > 3].any()
