"""Mistakes are put into the demo set's exact labels, and must be listed first and mended."""

import json
import shutil
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance
from typer.testing import CliRunner

from posecore import PoseError, check_labels
from posecore.bases.adapter import Adapter
from posecore.checks import Kind
from posecore.checks.copies import find_copies, thumbnail
from posecore.checks.shapes import Shapes, as_places, as_points
from posecore.checks.witnesses import witnesses
from posecore.cli import app
from posecore.data.edits import place_joint
from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.photos import content_hash
from posecore.data.pose import Origin, Pose, upper_body
from posecore.data.sides import swap_limbs
from posecore.data.skeleton import Skeleton
from posecore.models.model import Base
from posecore.running.progress import no_progress


def changed(labels, **edits):
    """edits: for `_3`, a function from the fourth photo's pose and the skeleton to another pose."""
    photos = list(labels.photos)
    for key, edit in edits.items():
        photo = photos[int(key[1:])]
        photos[int(key[1:])] = replace(photo, poses=[edit(photo.poses[0], labels.skeleton)])
    return replace(labels, photos=photos)


def move(name, x, y):
    def edit(pose, skeleton):
        points = pose.points.copy()
        points[skeleton.find(name)] += np.multiply((x, y), upper_body(points, skeleton))
        return replace(pose, points=points)

    return edit


def swap(*parts):
    def edit(pose, skeleton):
        twins = enumerate(skeleton.mirror)
        return pose.take(np.array([t if skeleton.joints[j].endswith(parts) else j for j, t in twins]))

    return edit


def error(photo, truth, skeleton):
    points = truth.poses[0].points
    return np.nanmax(np.hypot(*(photo.poses[0].points - points).T)) / upper_body(points, skeleton)


def likely(report):
    return [finding for finding in report.findings if finding.suspicion > 0.2]


MISTAKES = {
    "_0": (swap("wrist"), Kind.SWAPPED),
    "_3": (swap("knee", "ankle"), Kind.SWAPPED),
    "_5": (swap("shoulder"), Kind.SWAPPED),
    "_8": (lambda pose, skeleton: swap_limbs(pose, skeleton, legs=True), Kind.SWAPPED),
    "_10": (move("left_wrist", 0, 1.6), Kind.LENGTH),
    "_13": (move("right_ankle", -0.6, 0), Kind.MISPLACED),
    "_16": (lambda pose, _: replace(pose, points=pose.points + np.array([65, 0])), Kind.ELSEWHERE),
}


@pytest.fixture(scope="module")
def spoilt(clean):
    return changed(clean, **{key: edit for key, (edit, _) in MISTAKES.items()})


@pytest.fixture(scope="module")
def report(spoilt, bundled):
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        return check_labels(spoilt, bundled)


@pytest.mark.parametrize("key", MISTAKES)
def test_each_mistake_is_listed_first_and_its_fix_mends_it(report, spoilt, clean, key):
    photo, truth = spoilt.photos[int(key[1:])], clean.photos[int(key[1:])]
    (finding,) = (found for found in report.findings[: len(MISTAKES)] if found.path == photo.path)
    fixed = finding.fixed(photo)
    assert finding.kind is MISTAKES[key][1] and error(fixed, truth, clean.skeleton) < 0.25
    assert finding.is_open(photo) and not finding.is_open(fixed) and finding.fixed(fixed) is fixed
    moved = [] if finding.places is None else sorted(finding.joints)
    assert np.flatnonzero(fixed.poses[0].origins == Origin.ACCEPTED).tolist() == moved


def test_a_fix_keeps_later_edits_and_yields_to_an_edit_of_its_own_joint(report, spoilt):
    photo = spoilt.photos[10]
    finding = next(found for found in report.findings if found.path == photo.path)
    assert finding.describe().startswith("From left elbow to left wrist is ")
    assert finding.describe(observer=True).startswith("From right elbow to right wrist is ")
    newcomer = spoilt.photos[1].poses[0]
    fixed = finding.fixed(replace(photo, poses=[newcomer, place_joint(photo.poses[0], 0, 7, 7)]))
    assert fixed.poses[0] is newcomer and fixed.poses[1].points[0].tolist() == [7, 7]
    by_hand = replace(photo, poses=[place_joint(photo.poses[0], finding.joints[0], 7, 7)])
    assert finding.fixed(by_hand) is by_hand


def test_neither_a_habit_nor_a_view_from_behind_is_a_mistake(clean, bundled):
    def high_ankles(pose, skeleton):
        return move("left_ankle", 0, -0.4)(move("right_ankle", 0, -0.4)(pose, skeleton), skeleton)

    habit = changed(clean, **{f"_{index}": high_ankles for index in range(1, len(clean.photos))})
    habit = changed(habit, _4=lambda pose, skeleton: swap_limbs(pose, skeleton, True, True))
    findings = likely(check_labels(habit, bundled))
    # The one photo that breaks the habit agrees with the model.
    assert {finding.path for finding in findings} == {clean.photos[0].path}


def test_wild_coordinates_make_nobody_else_suspect(clean, bundled):
    edits = {
        "_0": move("left_elbow", 1e5, 1e5),
        "_1": lambda pose, _: replace(pose, points=pose.points / 640),
    }
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        report = check_labels(changed(replace(clean, photos=clean.photos[:8]), **edits), bundled)
    (finding,) = likely(report)
    assert finding.joints == (clean.skeleton.find("left_elbow"),) and "figure_02" in report.notes[0]
    assert np.hypot(*(finding.places[0] - clean.photos[0].poses[0].points[finding.joints[0]])) < 30


def test_no_model_judges_a_photo_that_it_learnt_from(clean, bundled):
    hashes = [content_hash(photo.path) for photo in clean.photos]
    joints = len(bundled.skeleton)
    adapter = Adapter(bundled.skeleton, *[np.zeros(joints)] * (len(Adapter.__dataclass_fields__) - 1))
    base = Base(replace(bundled, photo_hashes=frozenset(hashes[:2])), adapter)
    model = replace(bundled, base=base, photo_hashes=frozenset(hashes))
    report = check_labels(replace(clean, photos=clean.photos[:8]), model)
    assert report.witnesses == {"the base of the given model": 6, "bundled": 2}


def test_an_unknown_skeleton_is_checked_by_cross_validation(clean, tiny):
    names = tuple(name.replace("wrist", "paw") + "_x" for name in clean.skeleton.joints)
    labels = replace(
        changed(clean, _2=move("left_knee", 0.8, 0)), skeleton=Skeleton("own", names, clean.skeleton.parents)
    )
    report = check_labels(labels, preset=tiny)
    first = report.findings[0]
    assert report.witnesses == {"cross-validation": 24}
    assert (first.path, names[first.joints[0]]) == (clean.photos[2].path, "left_knee_x")


def test_no_model_of_the_cross_validation_has_seen_a_synthetic_copy_of_its_photos(clean, tiny):
    hashes = [content_hash(photo.path) for photo in clean.photos[:12]]
    copies = [replace(photo, synthetic_from=hashes[0]) for photo in clean.photos[10:12]]
    own = Skeleton("own", tuple(f"{name}_x" for name in clean.skeleton.joints), clean.skeleton.parents)
    labels = LabelSet(own, [*clean.photos[:10], *copies])
    found = witnesses(labels, hashes, own, None, tiny, no_progress, print)
    witness = next(witness for witness in found if 0 in witness.photos)
    assert {10, 11} <= set(witness.photos) and hashes[0] not in witness.model.photo_hashes


def test_each_of_several_people_is_checked_and_joints_may_be_unlabelled(clean, bundled, tmp_path):
    photos = []
    for number, pair in enumerate(zip(clean.photos[:12:3], clean.photos[1:12:3], strict=True)):
        picture = Image.new("RGB", (960, 640))
        poses = [Pose(np.full((13, 2), np.nan), box=(0, 0, 9, 9))]
        for left, photo in zip((0, 480), pair, strict=True):
            picture.paste(Image.open(photo.path), (left, 0))
            points = photo.poses[0].points + np.array([left, 0])
            points[[0, 9 + number]] = np.nan
            poses.append(Pose(points))
        picture.save(tmp_path / f"{number}.jpg", quality=92)
        photos.append(LabelledPhoto(tmp_path / f"{number}.jpg", poses))
    right = photos[1].poses[2]
    photos[1].poses[2] = swap("wrist")(right, clean.skeleton)
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        report = check_labels(LabelSet(clean.skeleton, photos), bundled)
    (finding,) = likely(report)
    assert str(finding).endswith("1.jpg, person 3: Left and right seem swapped: wrist")
    assert finding.person_in(photos[1]) == 2 and report.notes == ["Too seldom labelled to check: nose."]
    assert np.array_equal(finding.fixed(photos[1]).poses[2].points, right.points, equal_nan=True)


def test_copies_are_found_but_not_the_next_frame(clean, tmp_path):
    picture = Image.open(clean.photos[0].path)
    picture.resize((240, 320)).save(tmp_path / "small.jpg", quality=60)
    ImageEnhance.Brightness(picture).enhance(0.8).save(tmp_path / "dark.png")
    x, y = clean.photos[0].poses[0].points[clean.skeleton.find("left_wrist")].astype(int)
    picture.paste(picture.crop((x - 30, y - 40, x + 30, y + 40)), (x - 5, y - 40))
    picture.save(tmp_path / "next.jpg")
    paths = [
        *(photo.path for photo in clean.photos),
        *(tmp_path / n for n in ("small.jpg", "next.jpg", "dark.png")),
    ]
    assert list(find_copies(list(map(thumbnail, paths)))) == [(24, 0), (26, 0)]


def test_the_copy_that_leaks_into_training_is_skipped_even_among_few_labels(clean, tmp_path):
    first = clean.photos[0]
    copy = replace(first, path=shutil.copy(first.path, tmp_path / "a much longer name.jpg"), split="test")
    report = check_labels(replace(clean, photos=[first, copy, replace(first, path=tmp_path / "gone.jpg")]))
    (finding,) = report.findings
    assert (finding.kind, finding.path, finding.original) == (Kind.DUPLICATE, first.path, copy.path)
    assert finding.fixed(first).skipped and finding.fixed(first).poses == first.poses
    assert list(report.failures) == [tmp_path / "gone.jpg"] and "5 people" in report.notes[0]
    with pytest.raises(PoseError, match="no labelled photo"):
        check_labels(replace(clean, photos=[replace(first, poses=[replace(first.poses[0], suggested=True)])]))


@settings(max_examples=15)
@given(st.floats(0, 6.28), st.floats(0.1, 50), st.floats(-1e4, 1e4))
def test_where_a_joint_is_expected_follows_any_turn_scale_and_shift(clean, angle, scale, shift):
    poses = np.array([photo.poses[0].points for photo in clean.photos])
    shapes, change = Shapes(poses, clean.skeleton), scale * np.exp(1j * angle)

    def expected(places):
        order, unit = shapes.standing(as_points(places), 0)
        return shapes.expect(places[None, order] / unit, 0).places[0] * unit

    places = as_places(poses[0])
    assert np.allclose((expected(places * change + shift) - shift) / change, expected(places), atol=0.01)


def test_the_command_lists_the_top_findings_and_changes_nothing(spoilt, tmp_path):
    write_labels(
        replace(spoilt, photos=spoilt.photos[:5] + spoilt.photos[18:]), path := tmp_path / "l.json", "coco"
    )
    before = path.read_bytes()
    result = CliRunner().invoke(app, ["check", str(path), "--top", "2", "--json"])
    found = {tuple(sorted(finding["joints"])) for finding in json.loads(result.stdout)["findings"]}
    assert found == {("left_wrist", "right_wrist"), ("left_ankle", "left_knee", "right_ankle", "right_knee")}
    assert result.exit_code == 0 and path.read_bytes() == before and list(tmp_path.iterdir()) == [path]
