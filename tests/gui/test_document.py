"""The document and its editor, without a window."""

import subprocess
import sys
import tempfile
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from posestudio.document.document import Document
from posestudio.document.editor import Editor
from posestudio.document.picture import Picture

from posecore.data.labels import LabelledPhoto
from posecore.data.pose import Pose
from posecore.data.sides import Facing, flips
from posecore.data.skeleton import load_skeleton
from posecore.data.store import LabelStore
from posecore.data.store.rows import to_row

SIZE = (100, 100)
POINTS = st.tuples(st.integers(0, 99), st.integers(0, 99))


def drag(editor, joint, shift):
    if editor.shown.labelled[joint]:
        editor.grab(editor.person, joint)
        editor.drag_by(shift[0] - 50, shift[1] - 50, SIZE)
        editor.drop()


def undo(editor):
    if editor.document.done:
        editor.document.undo()
        editor.resume()


GESTURES = st.one_of(
    *[st.tuples(st.just(Editor.place), POINTS, st.booleans())] * 4,
    st.tuples(st.just(drag), st.integers(0, 12), POINTS),
    st.tuples(st.just(Editor.nudge), st.integers(-1, 1), st.just(1), st.just(SIZE)),
    st.tuples(st.sampled_from([Editor.step_joint, Editor.step_person]), st.sampled_from([-1, 1])),
    st.tuples(st.sampled_from([Editor.swap, Editor.set_observer]), st.booleans()),
    st.tuples(st.just(Editor.state_facing), st.sampled_from([Facing.FRONT, Facing.BACK])),
    st.tuples(
        st.sampled_from(
            [
                Editor.toggle_occluded,
                Editor.toggle_outside,
                Editor.delete,
                Editor.add_person,
                Editor.escape,
                undo,
            ]
        )
    ),
)


@given(st.lists(POINTS, max_size=13), st.lists(GESTURES, max_size=40))
def test_any_gestures_are_saved_undone_and_redone_exactly(clicks, gestures):
    with tempfile.TemporaryDirectory() as folder:
        Image.new("RGB", SIZE).save(Path(folder, "a.png"))
        with LabelStore(Path(folder)) as store:
            document = Document(store)
            editor, empty = Editor(document, "a.png", observer=True), to_row(store.get("a.png"))
            for gesture, *arguments in [*((Editor.place, click) for click in clicks), *gestures]:
                gesture(editor, *arguments)
                for pose in editor.photo.poses:
                    assert not (pose.sides_assumed and any(flips(pose.points, editor.skeleton)))
            final, steps = to_row(editor.photo), len(document.done)
            for move, expected in ((document.undo, empty), (document.redo, final)):
                for _ in range(steps):
                    move()
                document.save()
                assert to_row(store.get("a.png")) == expected
                assert +document.counts == store.counts()


@given(st.lists(POINTS, min_size=12, max_size=12), st.booleans())
def test_no_joint_changes_its_name_in_a_click_through(clicks, observer):
    with tempfile.TemporaryDirectory() as folder, LabelStore(Path(folder)) as store:
        editor = Editor(Document(store), "a.png", observer)
        for count, click in enumerate(clicks, 1):
            editor.place(click)
            assert (editor.shown.points[:count] == clicks[:count]).all()


def test_a_panorama_is_drawn_at_any_zoom(tmp_path):
    pixels = np.zeros((20, 40_000), np.uint8)
    pixels[10, 39_000] = 255
    Image.fromarray(pixels).save(tmp_path / "wide.png")
    picture = Picture.preview(tmp_path / "wide.png").completed()
    assert picture.sample(4, (50 - 4 * 39_000, 0), (100, 80))[40, 50].tolist() == [255] * 3


def test_the_document_imports_no_qt_and_the_window_no_numba():
    code = """
import pkgutil, sys, importlib, posestudio.document as package
for module in pkgutil.iter_modules(package.__path__, "posestudio.document."):
    importlib.import_module(module.name)
assert "PySide6" not in sys.modules
import posestudio.window
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_new_skeleton_is_undone_despite_later_suggestions(folder):
    with LabelStore(folder) as store:
        document = Document(store)
        document.restructure("Change skeleton", store.changing_skeleton(load_skeleton("coco"))[0])
        suggestion = Pose(np.ones((17, 2)), suggested=True)
        document.change(None, {"b.jpg": LabelledPhoto(folder / "b.jpg", [suggestion])})
        document.undo()
        assert len(document.skeleton) == 13 and not document.get("b.jpg").poses


def test_offered_suggestions_are_saved_and_let_go_but_a_later_edit_stays(tmp_path):
    for name in ("a.png", "b.png"):
        Image.new("RGB", SIZE).save(tmp_path / name)
    with LabelStore(tmp_path) as store:
        document, suggestion = Document(store), Pose(np.ones((13, 2)), suggested=True)
        offered = {name: replace(document.get(name), poses=[suggestion]) for name in store.names}
        held = weakref.ref(offered["a.png"])
        document.offer(offered)
        document.change("Nobody here", {"b.png": (edited := LabelledPhoto(tmp_path / "b.png", nobody=True))})
        del offered
        document.save()
        assert held() is None and document.get("a.png").poses[0].suggested
        assert document.get("b.png") is edited and store.get("b.png").nobody
        assert len(document.done) == 1 and +document.counts == store.counts()
