import os
import random
import shutil
import sqlite3
import sys
import time
import warnings
from contextlib import closing
from dataclasses import fields

import numpy as np
import pytest

from posecore.data import edits
from posecore.data.formats import read_labels
from posecore.data.labels import LabelledPhoto, Status
from posecore.data.pose import Pose
from posecore.data.skeleton import load_skeleton
from posecore.data.store import STORE_NAME, Edit, LabelStore, StoreBusy
from posecore.errors import PoseError

KILLS = 200


def put(store, name, *poses, **marks):
    return store.apply(Edit({name: LabelledPhoto(store.path(name), list(poses), **marks)}))


def test_all_that_is_known_of_a_pose_survives_reopening(folder, standing):
    pose = edits.clear_joint(
        edits.set_occluded(standing(x=1 / 3, sides_assumed=True), 1, True), 2, outside=True
    )
    estimate = standing(suggested=True, score=0.0, confidences=np.zeros(13), box=(1.5, 2, 3, 4), area=5.0)
    with LabelStore(folder) as store:
        put(store, "1.jpg", pose, estimate, split="test")
        put(store, "2.jpg", nobody=True)
    with LabelStore(folder) as store:
        for kept, given in zip(store.get("1.jpg").poses, (pose, estimate), strict=True):
            for field in fields(Pose):
                np.testing.assert_equal(getattr(kept, field.name), getattr(given, field.name))
        assert store.summary("1.jpg") == (Status.SUGGESTED, "test", True)
        assert store.counts() == {Status.SUGGESTED: 1, Status.DONE: 1, Status.UNLABELLED: 1}


def test_looking_writes_nothing_and_editing_makes_one_file(folder, standing):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with LabelStore(folder) as store:
        assert set(folder.iterdir()) == set(before)
        put(store, "1.jpg", standing())
    assert set(folder.iterdir()) == {*before, folder / STORE_NAME}
    assert all(path.read_bytes() == data for path, data in before.items())


def test_an_edit_returns_its_undo_even_across_a_change_of_skeleton(folder, standing):
    with LabelStore(folder) as store:
        first = put(store, "1.jpg", standing())
        change, dropped = store.changing_skeleton(load_skeleton("lsp"))
        second = store.apply(change)
        assert (dropped, store.get("1.jpg").poses[0].labelled.sum()) == (1, 12)
        store.apply(second)
        assert (store.get("1.jpg").poses[0].points == standing().points).all()
        store.apply(first)
    assert read_labels(folder).photos == []


def test_training_gets_neither_suggestions_nor_skipped_photos_even_while_a_window_is_open(folder, standing):
    with LabelStore(folder) as store:
        put(store, "1.jpg", standing(), standing(x=99, suggested=True))
        put(store, "2.jpg", standing(suggested=True))
        put(store, "3.jpg", standing(), skipped=True)
        labels = read_labels(folder)
        assert [(photo.path.name, len(photo.poses)) for photo in labels.photos] == [("1.jpg", 1)]
        assert labels.notes == ["Left out 1 skipped photo.", "Left out 2 unaccepted suggestions."]
        assert [len(photo.poses) for photo in read_labels(folder, suggestions=True).photos] == [2, 1]


def test_a_second_window_is_refused_until_the_first_closes(folder):
    with LabelStore(folder), pytest.raises(StoreBusy, match="another window"):
        LabelStore(folder)
    LabelStore(folder).close()


@pytest.mark.parametrize("exists", [False, True])
def test_another_users_edits_are_never_written_over(folder, standing, tmp_path, monkeypatch, exists):
    if exists:
        with LabelStore(folder) as store:
            put(store, "3.jpg", nobody=True)
    with LabelStore(folder) as ours:
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another user"))
        with LabelStore(folder) as theirs:
            put(theirs, "1.jpg", standing(x=50))
        with pytest.raises(StoreBusy, match="changed by another window"):
            put(ours, "1.jpg", standing(x=60))
    assert read_labels(folder).photos[0].poses[0].points[0, 0] == 50


@pytest.mark.parametrize("first_edit", [False, True])
def test_a_full_disk_changes_nothing_and_work_goes_on_afterwards(folder, standing, first_edit):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with LabelStore(folder) as store:
        if not first_edit:
            put(store, "1.jpg", standing())
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))
        try:
            with pytest.raises(PoseError, match=r"not saved \(the disk is full"):
                put(store, "2.jpg", *[standing()] * 500)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert store.get("2.jpg").poses == []
        put(store, "3.jpg", standing())
    assert [photo.path.name for photo in read_labels(folder).photos] == ["1.jpg", "3.jpg"][first_edit:]


def test_a_read_only_folder_keeps_its_labels_elsewhere_and_gains_more(folder, standing):
    with LabelStore(folder) as store:
        put(store, "1.jpg", standing())
    before = (folder / STORE_NAME).read_bytes()
    folder.chmod(0o555)
    try:
        with LabelStore(folder) as store:
            put(store, "2.jpg", standing())
            assert str(store.file) in store.notes[0]
        assert (folder / STORE_NAME).read_bytes() == before
        assert len(read_labels(folder).photos) == len(read_labels(store.file).photos) == 2
    finally:
        folder.chmod(0o755)


@pytest.mark.parametrize("newer", [True, False])
def test_a_newer_or_damaged_store_is_refused_untouched(folder, standing, newer):
    with LabelStore(folder) as store:
        put(store, "1.jpg", standing())
    if newer:
        with closing(sqlite3.connect(store.file)) as connection:
            connection.execute("PRAGMA user_version = 99")
    else:
        store.file.write_bytes(store.file.read_bytes()[:5000])
    before = store.file.read_bytes()
    for opener in (LabelStore, read_labels, LabelStore):
        with pytest.raises(PoseError, match="newer Pose Studio" if newer else "cannot be read"):
            opener(folder)
    assert store.file.read_bytes() == before


def test_a_store_deleted_while_open_is_written_again_in_full(folder, standing):
    with LabelStore(folder) as store:
        put(store, "1.jpg", standing())
        store.file.unlink()
        put(store, "2.jpg", standing())
    assert len(read_labels(folder).photos) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_need_not_be_text(folder, standing):
    name = os.fsdecode(b"caf\xe9'; --.jpg")
    shutil.copy(folder / "1.jpg", folder / name)
    with LabelStore(folder) as store:
        put(store, name, standing())
    assert read_labels(folder).photos[0].path == folder / name


@pytest.mark.skipif(not hasattr(os, "fork"), reason="a new interpreter for each kill would take minutes")
def test_every_finished_edit_survives_a_kill(folder, standing):
    def edit_for_ever(step, report):
        store = LabelStore(folder)
        while True:
            step += 1
            photo = LabelledPhoto(folder, [standing(x=step)] * 20)
            store.apply(Edit(dict.fromkeys(store.names, photo)))
            os.write(report, b".")

    chance, step, torn = random.Random(0), 0, 0
    for _ in range(KILLS):
        reports, report = os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if child == 0:
            try:
                edit_for_ever(step, report)
            finally:
                os._exit(1)
        os.close(report)
        with os.fdopen(reports, "rb") as pipe:
            # One kill in four comes at any moment from the start, the others once editing is under way.
            finished = len(pipe.read(1)) if chance.random() > 0.25 else 0
            time.sleep(chance.uniform(0, 0.015))
            os.kill(child, 9)
            assert os.waitpid(child, 0)[1] == 9
            finished += len(pipe.read())
        torn += (folder / f"{STORE_NAME}-journal").exists()
        with LabelStore(folder) as store:
            kept = {
                int(poses[0].points[0, 0]) if (poses := store.get(name).poses) else 0 for name in store.names
            }
        assert kept in ({step + finished}, {step + finished + 1})
        step = kept.pop()
    assert torn, "no kill fell inside a transaction"
