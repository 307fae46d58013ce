import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from posestudio.canvas.people import outside_handles
from posestudio.document.editor import describe_sides
from PySide6.QtCore import QPointF

from posecore.data.formats import read_labels, write_labels
from posecore.data.labels import LabelledPhoto, LabelSet, Status
from posecore.data.pose import Origin, Pose
from posecore.data.skeleton import Skeleton

NOSE, LEFT_SHOULDER, RIGHT_SHOULDER, LEFT_HIP, RIGHT_HIP, LEFT_ELBOW, LEFT_WRIST = range(7)
ARMS, LEGS = [1, 2, 5, 6, 7, 8], [3, 4, 9, 10, 11, 12]
A_CLICK = 1.2
"""How far, in photo pixels, the nearest screen pixel can be."""


def stored(user):
    return user.session.document.store.get(user.editor.name)


def badge(user):
    return describe_sides(user.editor.pose, user.editor.skeleton, user.editor.observer)


def test_label_flip_undo_reopen_and_export(labelled, new_user, folder, truth, as_seen, tmp_path):
    user = labelled
    (pose,) = stored(user).poses
    assert_allclose(pose.points, truth, atol=A_CLICK)
    assert pose.sides_assumed and (pose.origins == Origin.PLACED).all()
    assert (user.hint, badge(user)) == ("Done", "Faces the camera (assumed)")

    user.press("B")
    assert_allclose(stored(user).poses[0].points, as_seen, atol=A_CLICK)
    assert_allclose(user.editor.shown.points, as_seen, atol=A_CLICK)
    assert badge(user) == "Seen from behind · arms and legs flipped"
    user.press("Ctrl+Z")
    assert_array_equal(stored(user).poses[0].points, pose.points)
    user.press("Ctrl+Shift+Z")
    user.window.close()

    user = new_user()
    user.open(folder)
    assert badge(user) == "Seen from behind · arms and legs flipped"
    user.answer(
        lambda dialog: (dialog.target.setText(str(tmp_path / "out.json")), dialog.buttons.accepted.emit())
    )
    user.press("Ctrl+E")
    assert "Exported 1 photo" in user.notice
    (photo,) = read_labels(tmp_path / "out.json").photos
    assert photo.path == folder / "a1.jpg"
    assert_allclose(photo.poses[0].points, as_seen, atol=A_CLICK)


def test_person_centric_clicks_are_stored_as_they_are(user, folder, as_seen):
    user.open(folder)
    user.press("V")
    user.click_through(as_seen)
    (pose,) = stored(user).poses
    assert_allclose(pose.points, as_seen, atol=A_CLICK)
    assert not pose.sides_assumed and badge(user) == "Seen from behind"


def test_switching_sides_changes_no_data(labelled, truth):
    steps, before = len(labelled.session.document.done), stored(labelled).poses[0].points
    labelled.press("V")
    assert_allclose(labelled.editor.shown.points, truth, atol=A_CLICK)
    assert_array_equal(stored(labelled).poses[0].points, before)
    assert len(labelled.session.document.done) == steps


def test_arms_and_legs_swap_separately(labelled, truth, as_seen):
    labelled.press("X")
    points = stored(labelled).poses[0].points
    assert_allclose(points[ARMS], as_seen[ARMS], atol=A_CLICK)
    assert_allclose(points[LEGS], truth[LEGS], atol=A_CLICK)
    assert badge(labelled).endswith("· arms flipped")
    labelled.press("X", "Z")
    assert badge(labelled) == "Faces the camera · legs flipped"


def test_a_joint_keeps_its_name_until_the_drag_ends(labelled, as_seen):
    across = as_seen[RIGHT_SHOULDER] + (40, 0)
    labelled.drag(as_seen[LEFT_SHOULDER], across, release=False)
    assert labelled.editor.joint_title == "left shoulder"
    assert_allclose(labelled.editor.shown.points[LEFT_SHOULDER], across, atol=2 * A_CLICK)
    labelled.release()
    assert labelled.editor.joint_title == "right shoulder"
    assert_allclose(labelled.editor.shown.points[RIGHT_SHOULDER], across, atol=2 * A_CLICK)
    labelled.press("Ctrl+Z")
    assert_allclose(labelled.editor.shown.points, as_seen, atol=A_CLICK)


def test_joints_keep_their_names_through_a_crossed_click_through(user, folder, truth):
    user.open(folder)
    user.click_through(truth[:7])
    user.press("Ctrl+Z")
    assert user.hint == "Click the left wrist"
    assert_allclose(user.editor.shown.points[:6], truth[:6], atol=A_CLICK)
    user.click_through(truth[6:])
    assert_allclose(stored(user).poses[0].points, truth, atol=A_CLICK)
    assert "swapped colours" in user.window.status.currentMessage()


def test_occluded_and_outside(user, folder, as_seen):
    user.open(folder)
    user.press("O")
    user.click(as_seen[LEFT_SHOULDER], right=True)
    user.click(as_seen[RIGHT_SHOULDER])
    user.press("Q")
    assert user.hint == "Click the left hip"
    assert stored(user).status is Status.PARTLY_LABELLED
    user.press(*"O" * 10)
    shown = user.editor.shown
    assert np.flatnonzero(shown.occluded).tolist() == np.flatnonzero(shown.labelled).tolist() == [1, 2]
    assert stored(user).status is Status.DONE
    user.click(as_seen[LEFT_SHOULDER], right=True)
    assert not user.editor.shown.occluded[LEFT_SHOULDER]


def test_two_joints_may_share_a_place(user, folder, as_seen):
    user.open(folder)
    user.click_through([as_seen[NOSE], as_seen[LEFT_SHOULDER], as_seen[LEFT_SHOULDER]])
    assert_array_equal(*user.editor.shown.points[1:3])


def test_a_drag_in_a_click_through_goes_back_to_the_next_joint(user, folder, as_seen):
    user.open(folder)
    user.click_through(as_seen[:3])
    user.drag(as_seen[NOSE], as_seen[NOSE] - (0, 30))
    assert_allclose(user.editor.shown.points[NOSE], as_seen[NOSE] - (0, 30), atol=2 * A_CLICK)
    assert user.hint == "Click the left hip"


def test_nudges_undo_as_one_step(labelled):
    before = labelled.editor.shown.points
    labelled.press("S", "S", "Right", "Right", "Shift+Up")
    assert_allclose((labelled.editor.shown.points - before)[:3], [(0, 0), (2, -10), (0, 0)])
    labelled.press("Ctrl+Z")
    assert_array_equal(labelled.editor.shown.points, before)


def test_a_pose_can_be_labelled_without_a_mouse(user, folder):
    user.open(folder)
    user.press("Ctrl+Up", "S", "Shift+Left")
    assert_array_equal(user.editor.shown.points[:2], [(240, 319), (230, 319)])


def test_plain_arrows_browse_labelled_and_unlabelled_photos_and_change_nothing(labelled):
    steps, visited = len(labelled.session.document.done), []
    for key in ("Right", "Down", "Left", "Up"):
        labelled.press(key)
        visited.append(labelled.editor.name)
    labelled.press("1", "S", "Right")
    assert [*visited, labelled.editor.name] == ["a2.jpg", "a10.jpg", "a2.jpg", "a1.jpg", "a2.jpg"]
    assert len(labelled.session.document.done) == steps


def test_arrows_with_a_modifier_move_the_whole_pose(labelled):
    before = labelled.editor.shown.points
    labelled.press("Ctrl+Right", "Shift+Down")
    assert_allclose(labelled.editor.shown.points - before, np.tile((1, 10), (13, 1)))


def test_a_skeleton_without_a_torso_shows_its_stored_names_and_has_no_facing(user, folder):
    dress = Skeleton("dress", ("collar", "left_cuff", "right_cuff"), (-1, 0, 0))
    points = np.array([(240.0, 100), (100, 300), (380, 300)])
    write_labels(LabelSet(dress, [LabelledPhoto(folder / "a1.jpg", [Pose(points)])]), folder / "labels.json")
    user.open(folder)
    assert_array_equal(user.editor.shown.points, points)
    assert not any(user.window.commands[name].isEnabled() for name in ("observer", "front", "back"))
    user.press("D")
    user.click_through(points)
    assert_allclose(user.editor.pose.points, points, atol=A_CLICK)
    assert not user.editor.pose.sides_assumed


def test_the_whole_pose_moves(labelled, as_seen):
    before = labelled.editor.shown.points
    labelled.drag(as_seen[LEFT_HIP], as_seen[LEFT_HIP] + (30, 20), shift=True)
    assert_allclose(labelled.editor.shown.points - before, np.tile((30, 20), (13, 1)), atol=2 * A_CLICK)


def test_escape_cancels_a_drag(labelled, as_seen):
    before = stored(labelled).poses[0].points
    labelled.drag(as_seen[NOSE], (20, 20), release=False)
    labelled.press("Esc")
    labelled.release()
    assert_array_equal(stored(labelled).poses[0].points, before)


def test_a_joint_cannot_be_put_off_the_photo(user, folder):
    user.open(folder)
    user.click((-40, 100))
    assert not stored(user).poses
    user.click((100, 100))
    user.drag((100, 100), (-60, 100))
    assert stored(user).poses[0].points[NOSE, 0] == 0


def test_dragging_the_photo_pans_and_places_nothing(user, folder):
    user.open(folder)
    before = user.at((0, 0))
    user.drag((100, 100), (200, 100))
    assert user.at((0, 0)).x() - before.x() > 60
    assert not stored(user).poses
    user.press("Ctrl+F")
    assert user.at((0, 0)) == before


def test_several_people(labelled):
    labelled.press("N")
    labelled.click((30, 30))
    assert [pose.labelled.sum() for pose in stored(labelled).poses] == [13, 1]
    labelled.press("P", "Shift+Del")
    assert [pose.labelled.sum() for pose in stored(labelled).poses] == [1]


def test_delete_removes_a_joint_and_selects_it_for_placing(labelled, as_seen):
    labelled.click(as_seen[LEFT_WRIST])
    labelled.press("Del")
    assert labelled.hint == "Click the left wrist"
    assert stored(labelled).poses[0].labelled.sum() == 12


def test_nobody_here_never_removes_a_person(labelled):
    labelled.press("0")
    assert stored(labelled).poses and not stored(labelled).nobody
    labelled.press("D", "0")
    assert stored(labelled).nobody and labelled.window.browser.count.text() == "2 of 4 done"


def test_the_previous_pose_is_copied_as_a_suggestion(labelled):
    points = stored(labelled).poses[0].points
    labelled.press("D", "C")
    assert stored(labelled).status is Status.SUGGESTED
    labelled.press("Return")
    (pose,) = stored(labelled).accepted
    assert_allclose(pose.points, points)
    assert (pose.origins == Origin.ACCEPTED).all()


def test_undo_goes_to_the_photo_that_it_changes(labelled):
    labelled.press("D", "D", "Ctrl+Z")
    assert labelled.editor.name == "a1.jpg" and stored(labelled).poses[0].labelled.sum() == 12


def test_the_diagram_selects_a_joint(labelled):
    diagram = labelled.window.joints.diagram
    labelled.click_widget(diagram, QPointF(*diagram.places()[LEFT_ELBOW]).toPoint())
    assert labelled.editor.joint_title == "left elbow"


def test_changing_the_skeleton_asks_first_and_can_be_undone(labelled):
    labelled.answer(lambda box: next(b for b in box.buttons() if b.text() == "Change").click())
    labelled.run("skeleton_lsp")
    labelled.activate()
    assert len(labelled.editor.skeleton) == labelled.window.joints.joints.topLevelItemCount() == 14
    assert stored(labelled).poses[0].labelled.sum() == 12
    labelled.press("Ctrl+Z")
    assert stored(labelled).poses[0].labelled.tolist() == [True] * 13


def test_a_skeleton_from_a_file(user, folder, tmp_path):
    (tmp_path / "hem.json").write_text(
        '{"joints": [{"name": "<b>collar"}, {"name": "hem", "parent": "<b>collar"}]}'
    )
    user.open(folder)
    user.answer(tmp_path / "hem.json")
    user.run("skeleton_file")
    assert user.hint == "Click the <b>collar"
    user.click_through([(100, 100), (100, 300)])
    assert stored(user).status is Status.DONE


def test_a_joint_that_is_outside_can_be_dragged_back_in(labelled, as_seen):
    labelled.click(as_seen[LEFT_WRIST])
    labelled.press("O")
    pane = labelled.window.canvas.label_pane
    handles = outside_handles(labelled.editor, pane.placement, pane.bounds)
    assert list(handles) == [LEFT_WRIST]
    labelled.drag(pane.placement.to_photo(handles[LEFT_WRIST].p2()), (40, 300))
    assert_allclose(labelled.editor.shown.points[LEFT_WRIST], (40, 300), atol=A_CLICK)
    assert stored(labelled).status is Status.DONE and not stored(labelled).poses[0].outside.any()


def test_removing_a_labelled_person_says_how_to_get_them_back(labelled):
    labelled.press("Del")
    assert not stored(labelled).poses and "Ctrl+Z" in labelled.window.status.currentMessage()
