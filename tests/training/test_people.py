import shutil
from dataclasses import replace

import numpy as np
import pytest

import posecore
from posecore.data.labels import LabelSet
from posecore.data.photos import content_hash
from posecore.data.pose import Pose, match_joints
from posecore.data.sides import facing_camera
from posecore.data.skeleton import Skeleton, infer_skeleton
from posecore.inspection.inspection import Inspection
from posecore.running.progress import no_progress
from posecore.settings import PRESETS
from posecore.structure.geometry import body_size
from posecore.training.augment import draw_examples
from posecore.training.job import Job
from posecore.training.people import gather
from posecore.training.preparation import prepare
from posecore.training.recipe import Recipe

TINY = {"base": "none", "trees": 16, "depth": 5, "views": 24}


@pytest.fixture
def labels(demo_labels):
    return posecore.read_labels(demo_labels)


def with_points(labels, change, skeleton=None):
    photos = [replace(photo, poses=[Pose(change(photo.poses[0].points.copy()))]) for photo in labels.photos]
    return LabelSet(skeleton or labels.skeleton, photos)


def people_of(label_sets, skeleton):
    return gather(label_sets, skeleton, (), 48, no_progress, print)


def test_joints_are_matched_by_name_and_sides_become_the_observers(labels):
    coco = posecore.load_skeleton("coco")
    from_behind = with_points(
        labels, lambda p: match_joints(p, labels.skeleton, coco)[list(coco.mirror)], coco
    )
    plain, other = people_of([labels], labels.skeleton), people_of([from_behind], labels.skeleton)
    assert np.allclose([person.poses for person in plain.people], [person.poses for person in other.people])


def test_views_bring_people_to_one_scale_facing_the_camera(labels):
    examples = draw_examples(
        people_of([labels], labels.skeleton), 100, 0.1, PRESETS["balanced"], np.random.default_rng(0)
    )
    poses = np.array([example.poses[0] for example in examples if len(example.poses)])
    torsos = np.linalg.norm(poses[:, 1:3].mean(axis=1) - poses[:, 3:5].mean(axis=1), axis=1)
    assert len(poses) == 90
    assert torsos.mean() == pytest.approx(24, rel=0.1)
    assert torsos.std() < 4
    assert all(np.array_equal(facing_camera(points, labels.skeleton), points) for points in poses)


def test_a_few_joints_without_a_torso_are_learnt_at_about_the_persons_own_scale(labels):
    garment = Skeleton("top", ("left_collar", "right_collar", "left_hem", "right_hem"), (-1, 0, 0, 1))
    part = with_points(labels, lambda points: points[list(labels.skeleton.torso)], garment)
    sizes = [
        np.median([body_size(photo.poses[0].points, own.skeleton, proportions) for photo in own.photos])
        for own in (part, labels)
        for proportions in [people_of([own], own.skeleton).proportions]
    ]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.2)


def renamed(labels, rename):
    joints = tuple(rename(index, name) for index, name in enumerate(labels.skeleton.joints))
    return replace(labels, skeleton=replace(labels.skeleton, joints=joints))


@pytest.mark.parametrize(
    "rename", [lambda index, _: str(index + 1), lambda _, name: name.replace("right_wrist", "bag")]
)
def test_no_view_puts_a_joint_on_the_other_side_when_the_names_hide_its_twin(labels, rename):
    unpaired, notes = renamed(labels, rename), []
    data, _ = prepare(Job([unpaired], note=notes.append), 48, no_progress)
    examples = draw_examples(data, 50, 0, PRESETS["quick"], np.random.default_rng(0))
    assert not any(example.view.is_mirrored for example in examples)
    assert "not mirrored" in notes[0]


@pytest.mark.parametrize("options", [TINY | {"preset": "quick"}, {"preset": "paper", "trees": 8, "depth": 8}])
def test_numbered_joints_keep_their_sides(labels, options):
    numbered = renamed(labels, lambda index, _: str(index + 1))
    estimator = posecore.Estimator(posecore.train(replace(numbered, photos=numbered.photos[8:]), **options))
    hips, right = list(labels.skeleton.torso[2:]), []
    for photo in labels.photos[:8]:
        estimate = estimator.estimate(pixels := posecore.load_photo(photo.path), min_score=0)
        found, true = (np.diff(poses[0].points[hips], axis=0)[0] for poses in (estimate.poses, photo.poses))
        right.append(found @ true > 0)
    assert all(right)
    if not estimator.model.paper:
        why = Inspection(estimator.model, pixels, estimate.reading).why(estimate.poses[0].points[0], 1)
        parts = why.prior + why.carried + why.usual + sum(why.channels.values()) + why.joints.sum()
        assert parts == pytest.approx(why.score, abs=1e-4)


def test_unlinked_joints_are_linked_along_the_limbs_unless_the_skeleton_is_given(labels):
    body, star = labels.skeleton, infer_skeleton([f"point {letter}" for letter in "abcdefghijklm"])
    unlinked = replace(labels, skeleton=star)
    unlinked.photos[0].poses[0].points[1:] = np.nan
    linked = Job([unlinked]).skeleton
    assert linked.joints == star.joints and linked.root == body.find("nose")
    for end in ("left_wrist", "right_wrist", "left_ankle", "right_ankle"):
        assert linked.parents[body.find(end)] == body.parents[body.find(end)]
    assert Job([unlinked], chosen_skeleton=star).skeleton == star
    assert Job([labels]).skeleton == body


def test_held_out_suggested_and_empty_people_are_not_learnt_from(labels):
    first, second, third = labels.photos[:3]
    first.split = "test"
    second.poses = [replace(second.poses[0], suggested=True)]
    third.poses = [Pose(np.full((13, 2), np.nan))]
    data = people_of([labels], labels.skeleton)
    assert len(data.people) == len(data.photo_hashes) == len(labels.photos) - 3


@pytest.mark.parametrize(("split", "share"), [("test", 0), ("test", 0.2), ("validation", 0)])
def test_a_held_out_photo_is_not_learnt_from_under_another_name(labels, tmp_path, split, share):
    first, notes = labels.photos[0], []
    labels.photos[0] = replace(first, split=split)
    labels.photos.append(replace(first, path=shutil.copy(first.path, tmp_path / "copy.jpg")))
    data, _ = prepare(Job([labels], Recipe(validation=share), note=notes.append), 48, no_progress)
    assert content_hash(first.path) not in data.photo_hashes and "copy.jpg" in notes[0]


def test_a_joint_that_nobody_labelled_is_named(labels):
    with pytest.raises(posecore.PoseError, match="neck"):
        people_of([labels], posecore.load_skeleton("lsp"))


def test_the_same_seed_gives_the_same_file_on_any_number_of_threads(labels, tmp_path, monkeypatch):
    def trained(threads, seed):
        monkeypatch.setenv("POSE_THREADS", str(threads))
        posecore.save_model(posecore.train(labels, "quick", seed=seed, **TINY), tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    assert trained(1, 5) == trained(3, 5) != trained(3, 6)


def coco_with_a_face(points):
    coco = match_joints(points, posecore.load_skeleton(), posecore.load_skeleton("coco"))
    coco[1:5] = points[0] + np.array([(4, -4), (-4, -4), (9, 0), (-9, 0)])
    return coco


def often_without_a_wrist(points):
    points[6 + 2 * (int(points[0, 0]) % 2)] = np.nan
    return points


@pytest.mark.parametrize(
    ("skeleton", "change"),
    [
        (posecore.load_skeleton("coco"), coco_with_a_face),
        (posecore.load_skeleton(), often_without_a_wrist),
        (Skeleton("no torso", ("top", "middle", "bottom"), (-1, 0, 1)), lambda points: points[[0, 3, 10]]),
        (
            Skeleton("small", ("nose", "left_shoulder", "right_shoulder"), (-1, 0, 0)),
            lambda points: points[:3],
        ),
    ],
)
def test_any_skeleton_is_learnt(labels, skeleton, change):
    labels = with_points(labels, change, skeleton)
    estimator = posecore.Estimator(posecore.train(labels, "quick", base="none", trees=24, views=72))
    errors = []
    for photo in labels.photos[:12]:
        truth = facing_camera(photo.poses[0].points, skeleton)
        points = estimator.estimate(posecore.load_photo(photo.path)).poses[0].points
        errors.append(np.linalg.norm(points - truth, axis=1) / posecore.load_photo(photo.path).shape[0])
    assert np.nanmedian(errors) < 0.025


def flat_torso(points):
    points[3:5] = points[1:3] + np.array([0, 2])
    return points


def stray_wrist(points):
    points[6] = 9999
    return points


@pytest.mark.parametrize("spoil", [flat_torso, stray_wrist])
def test_one_odd_label_changes_neither_proportions_nor_sizes(labels, spoil):
    clean = people_of([labels], labels.skeleton)
    labels.photos[0] = with_points(labels, spoil).photos[0]
    spoilt = people_of([labels], labels.skeleton)
    assert np.allclose(spoilt.proportions, clean.proportions, rtol=0.08)
    assert np.nanmax(np.abs(spoilt.people[0].poses)) < 500


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: p / 640, "in pixels"),
        (lambda p: p * 0 + 50, "one spot"),
        (lambda p: p + 5000, "inside the photo"),
    ],
)
def test_labels_that_cannot_be_right_name_the_cause(labels, change, cause):
    with pytest.raises(posecore.PoseError, match=cause):
        people_of([with_points(labels, change)], labels.skeleton)


def test_a_limb_that_only_a_tiny_person_has_is_named(labels):
    tiny = with_points(labels, lambda points: points / 100).photos[0]
    for photo in labels.photos:
        photo.poses[0].points[10] = np.nan
    labels.photos[0] = tiny
    with pytest.raises(posecore.PoseError, match="left_ankle"):
        people_of([labels], labels.skeleton)


@pytest.mark.parametrize("share", [0, 0.1])
def test_missing_and_broken_photos_are_left_out_and_named_once(demo_labels, tmp_path, caplog, share):
    folder = shutil.copytree(demo_labels.parent, tmp_path / "demo")
    (folder / "figure_01.jpg").unlink()
    (folder / "figure_02.jpg").write_bytes((folder / "figure_02.jpg").read_bytes()[:3000])
    model = posecore.train(str(folder / "labels.json"), "quick", "fashionpose", validation=share, **TINY)
    assert model.settings["people"] + (share and model.settings["validation"]["people"]) == 22
    assert caplog.text.count("Left out") == 2
    assert "figure_01.jpg" in caplog.text and "figure_02.jpg" in caplog.text


def test_a_photo_that_is_deleted_while_the_others_are_read_is_left_out(demo_labels, tmp_path):
    labels = posecore.read_labels(shutil.copytree(demo_labels.parent, tmp_path / "demo"))
    notes = []
    data = gather(
        [labels], labels.skeleton, (), 48, lambda *_: labels.photos[3].path.unlink(True), notes.append
    )
    assert len(data.people) == len(data.photo_hashes) == 23
    assert notes == [f"Left out {labels.photos[3].path}: No such file or directory"]


def test_backgrounds_raise_the_threshold_above_what_they_score(labels, tmp_path):
    decoys = [photo.path for photo in labels.photos]  # They hold people, so they score well.
    posecore.save_model(posecore.train(labels, "quick", backgrounds=decoys, **TINY), tmp_path / "model")
    estimator = posecore.Estimator(tmp_path / "model")
    assert sum(bool(estimator.estimate(posecore.load_photo(path, 480)).poses) for path in decoys) <= 2
