import shutil
from dataclasses import replace

import numpy as np
import pytest

from posecore.data.formats import FORMATS, read_labels, write_labels
from posecore.data.importing import plan_import
from posecore.data.labels import LabelledPhoto, LabelSet, Status
from posecore.data.opening import open_labels
from posecore.data.skeleton import load_skeleton
from posecore.data.store import STORE_NAME, Edit, LabelStore
from posecore.errors import PoseError


def xs(store):
    return {name: store.get(name).poses[0].points[1, 0] - 10 for name in store.posed()}


@pytest.fixture
def store(folder, standing):
    with LabelStore(folder) as store:
        store.apply(Edit({f"{n}.jpg": LabelledPhoto(folder, [standing(x=41)]) for n in (1, 2)}))
        yield store


def test_an_import_shows_conflicts_overwrites_only_on_request_and_can_be_undone(store, labels):
    plan = plan_import(store, labels)
    assert (plan.unchanged, [c.name for c in plan.conflicts], list(plan.new)) == (1, ["2.jpg"], ["3.jpg"])
    undo = store.apply(plan.edit())
    assert xs(store) == {"1.jpg": 41, "2.jpg": 41, "3.jpg": 43}
    store.apply(undo)
    undo = store.apply(plan.edit(replace=["2.jpg"]))
    assert xs(store) == {"1.jpg": 41, "2.jpg": 42, "3.jpg": 43}
    store.apply(undo)
    assert xs(store) == {"1.jpg": 41, "2.jpg": 41}


def test_imported_estimates_are_suggestions_and_replace_no_label(store, labels, tmp_path):
    for photo in labels.photos:
        photo.poses = [replace(photo.poses[0], score=0.5, confidences=np.ones(13))]
    write_labels(labels, tmp_path / "predictions.json")
    plan = plan_import(store, read_labels(tmp_path / "predictions.json", suggestions=True))
    assert (plan.conflicts, list(plan.new)) == ([], ["3.jpg"])
    assert plan.new["3.jpg"].status is Status.SUGGESTED


@pytest.mark.parametrize("to", FORMATS)
def test_an_export_imports_onto_the_photos_it_came_from_even_if_it_copied_them(folder, labels, tmp_path, to):
    write_labels(labels, tmp_path / "export", to)
    with LabelStore(folder) as store:
        store.apply(plan_import(store, read_labels(tmp_path / "export")).edit())
        shoulder = store.skeleton.find("left_shoulder")
        found = [store.get(name).poses[0].points[shoulder, 0] for name in store.names]
    assert found == pytest.approx([51, 52, 53])


def test_labels_without_photos_are_matched_by_name_and_scaled(folder, labels, tmp_path):
    write_labels(labels, tmp_path / "yolo", "yolo")
    shutil.rmtree(tmp_path / "yolo/images")
    with LabelStore(folder) as store:
        store.apply(plan_import(store, read_labels(tmp_path / "yolo")).edit())
        assert xs(store) == pytest.approx({"1.jpg": 41, "2.jpg": 42, "3.jpg": 43})


def test_another_photo_of_the_same_name_gets_no_label(store, standing, save_photo, tmp_path):
    stranger = LabelledPhoto(save_photo(tmp_path / "other/3.jpg", 99), [standing()])
    plan = plan_import(store, LabelSet(load_skeleton(), [stranger]))
    assert (plan.new, plan.notes) == ({}, ["Left out 1 photo not in this folder, such as 3.jpg."])


def test_an_import_keeps_the_stores_skeleton_and_names_what_it_drops(store, standing):
    plan = plan_import(
        store, LabelSet(load_skeleton("lsp"), [LabelledPhoto(store.path("3.jpg"), [standing("lsp")])])
    )
    assert (plan.new["3.jpg"].poses[0].points[1:] == standing().points[1:]).all()
    assert "no neck, head_top" in plan.notes[0]


@pytest.mark.parametrize("to", FORMATS)
def test_any_format_opens_with_its_labels_and_keeps_corrections_apart(labels, tmp_path, to):
    write_labels(labels, target := tmp_path / "export", to)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with open_labels(target).store as store:
        assert len(store.posed()) == len(store.names) == 3
        assert not list(tmp_path.rglob(STORE_NAME))
        store.apply(Edit({store.names[0]: LabelledPhoto(store.folder, nobody=True)}))
    opened = open_labels(target)
    with opened.store as store:
        assert (len(store.posed()), opened.pending) == (2, None)
        if target.is_file():
            with pytest.raises(PoseError, match="read from here"):
                write_labels(store.labels(), target, to)
    assert all(path.read_bytes() == data for path, data in before.items())


def test_a_label_file_opened_over_other_labels_waits_for_the_users_choice(store, labels, tmp_path):
    write_labels(labels, tmp_path / "theirs.json")
    opened = open_labels(tmp_path / "theirs.json", current=store)
    assert opened.store is store
    assert [conflict.name for conflict in opened.pending.conflicts] == ["2.jpg"]
    assert xs(store) == {"1.jpg": 41, "2.jpg": 41}


def test_a_folder_opens_although_its_label_file_is_broken(folder):
    (folder / "labels.json").write_text('{"images": [')
    opened = open_labels(folder)
    with opened.store as store:
        assert len(store.names) == 3
        assert "labels.json, line 1: not valid JSON" in opened.notes[0]


def test_opening_the_folder_above_tells_where_the_labels_are(store, tmp_path):
    opened = open_labels(tmp_path)
    opened.store.close()
    assert opened.notes == [f"{store.folder} has labels of its own; open that folder to see them."]


def test_a_photo_opens_without_subfolders_and_its_folder_then_with_them(folder, save_photo):
    save_photo(folder / "more/4.jpg")
    with open_labels(folder / "1.jpg").store as store:
        assert len(store.names) == 3
        assert len(open_labels(folder, current=store).store.names) == 4


def test_a_folder_that_holds_only_a_label_file_opens_the_photos_it_names(labels, folder, tmp_path):
    write_labels(labels, tmp_path / "export/labels.json")
    with open_labels(tmp_path / "export").store as store:
        assert (store.folder, len(store.posed())) == (folder, 3)


@pytest.mark.parametrize("name", ["2.json", "2.jpg"])
def test_one_labelme_file_or_photo_opens_its_whole_set(labels, tmp_path, name):
    write_labels(labels, tmp_path / "set", "labelme")
    with open_labels(tmp_path / "set" / name).store as store:
        assert xs(store) == {"1.jpg": 41, "2.jpg": 42, "3.jpg": 43}
        write_labels(store.labels(), tmp_path / "set/all.json")
        write_labels(store.labels(), tmp_path / "set/all.json")
        with pytest.raises(PoseError, match="read from here"):
            write_labels(store.labels(), tmp_path / "set/1.json")


def estimates_of(labels):
    photos = [replace(photo, poses=[replace(photo.poses[0], score=0.5)]) for photo in labels.photos]
    return replace(labels, photos=photos)


def tag_one(path):
    with open_labels(path).store as store:
        store.apply(Edit({store.names[0]: replace(store.get(store.names[0]), split="test")}))


def people_in(path, **options):
    return sum(len(photo.poses) for photo in read_labels(path, **options).photos)


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("opened", ["photo", "its folder"])
def test_an_edit_after_opening_a_photo_or_its_folder_keeps_the_sets_labels(labels, folder, to, opened):
    root = folder if FORMATS[to].suffix else folder.with_name("set")
    write_labels(labels, root, to)
    photo = min(root.rglob("*.jpg"))
    tag_one(photo if opened == "photo" else photo.parent)
    assert people_in(root) == 3


@pytest.mark.parametrize("name", ["poses.json", "1.jpg.pose.json"])
def test_estimates_and_saved_poses_never_take_the_place_of_a_label_file(labels, folder, name):
    write_labels(labels, folder)
    one = replace(labels, photos=labels.photos[:1])
    write_labels(estimates_of(one) if name == "poses.json" else one, folder / name)
    assert people_in(folder) == 3
    tag_one(folder / name)
    assert people_in(folder) == 3


def test_a_photo_opens_without_a_label_file_about_other_photos(labels, save_photo, tmp_path):
    write_labels(labels, tmp_path / "downloads/labels.json")
    with open_labels(save_photo(tmp_path / "downloads/me.jpg", 9)).store as store:
        assert store.names == ["me.jpg"]


def test_a_label_file_is_named_for_as_long_as_the_store_lacks_its_labels(store, labels, folder):
    write_labels(store.labels(), folder / "export.json")
    write_labels(labels, folder / "theirs.json")
    store.close()
    opened = open_labels(folder)
    with opened.store as reopened:
        for (note,) in (opened.notes, read_labels(folder).notes):
            assert f"1 photo in {folder / 'theirs.json'}, which was never imported" in note
        reopened.apply(plan_import(reopened, read_labels(folder / "theirs.json")).edit())
    assert read_labels(folder).notes == []


def test_estimates_in_a_file_are_read_only_on_request(labels, folder):
    write_labels(estimates_of(labels), folder / "poses.json")
    assert (people_in(folder), people_in(folder, suggestions=True)) == (0, 3)
    assert read_labels(folder).notes == ["Left out 3 unaccepted suggestions in poses.json."]
    with open_labels(folder).store as store:
        assert store.counts() == {Status.SUGGESTED: 3}


def test_an_exported_suggestion_without_a_score_is_still_a_suggestion(labels, folder):
    labels.photos[0].poses = [replace(labels.photos[0].poses[0], suggested=True)]
    write_labels(labels, folder)
    assert people_in(folder) == 2


def test_overlays_are_not_photos_to_label(folder, save_photo):
    for name in ("1.jpg.overlay.jpg", "1.jpg.overlay.png"):
        with pytest.raises(PoseError, match="saved overlay"):
            open_labels(save_photo(folder / name))
    with open_labels(folder).store as store:
        assert store.names == ["1.jpg", "2.jpg", "3.jpg"]


def test_an_export_and_a_table_of_estimates_yield_to_the_label_file(labels, folder):
    table = folder / "estimates.csv"
    table.write_text("scorer,m,m,m\nbodyparts,nose,nose,nose\ncoords,x,y,likelihood\n1.jpg,5,6,0.9\n")
    assert (people_in(table), people_in(table, suggestions=True)) == (0, 1)
    write_labels(labels, folder)
    write_labels(labels, folder / "labels-coco.export.json")
    assert read_labels(folder).sources == [folder / "labels.json"]
