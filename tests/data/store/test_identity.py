import shutil

import pytest
from PIL import Image, ImageEnhance

from posecore.data.formats import read_labels
from posecore.data.labels import LabelledPhoto
from posecore.data.store import Edit, LabelStore
from posecore.errors import PoseError


@pytest.fixture
def label(standing):
    def label(folder, **xs):
        with LabelStore(folder) as store:
            names = {name.rpartition(".")[0]: name for name in store.names}
            store.apply(Edit({names[stem]: LabelledPhoto(folder, [standing(x=x)]) for stem, x in xs.items()}))

    return label


@pytest.fixture
def labelled(folder, label):
    label(folder, **{"1": 41, "2": 42})
    return folder


def xs(folder):
    """Who is where, which the reader and then the window must agree on."""
    read = {
        photo.path.relative_to(folder).as_posix(): photo.poses[0].points[0, 0]
        for photo in read_labels(folder).photos
    }
    for _ in range(2):
        with LabelStore(folder) as store:
            assert {name: store.get(name).poses[0].points[0, 0] for name in store.posed()} == read
    return read


def test_a_copied_folder_keeps_its_labels_though_every_date_changed(labelled, tmp_path):
    copy = shutil.copytree(labelled, tmp_path / "copy", copy_function=shutil.copy)
    (copy / "2.jpg").rename(copy / "two.jpg")
    assert xs(copy) == {"1.jpg": 41, "two.jpg": 42}


def test_labels_follow_a_photo_into_a_subfolder(labelled):
    (labelled / "best").mkdir()
    (labelled / "1.jpg").rename(labelled / "best/cover.jpg")
    assert xs(labelled) == {"best/cover.jpg": 41, "2.jpg": 42}


def test_renumbering_to_make_room_for_a_new_photo_shifts_no_label(labelled, save_photo):
    for number in (3, 2, 1):
        (labelled / f"{number}.jpg").rename(labelled / f"{number + 1}.jpg")
    save_photo(labelled / "1.jpg", 9)
    assert xs(labelled) == {"2.jpg": 41, "3.jpg": 42}


def test_swapped_names_are_noticed_even_with_the_same_length_and_date(tmp_path, save_photo, label):
    a, b = save_photo(tmp_path / "a.bmp", 1), save_photo(tmp_path / "b.bmp", 2)
    shutil.copystat(a, b)
    label(tmp_path, a=41, b=42)
    spare = a.rename(tmp_path / "spare")
    b.rename(a)
    spare.rename(b)
    assert xs(tmp_path) == {"a.bmp": 42, "b.bmp": 41}


def test_identical_files_keep_their_own_labels_also_when_both_move(folder, label):
    shutil.copy(folder / "1.jpg", folder / "twin.jpg")
    label(folder, **{"1": 41, "twin": 77})
    assert xs(folder) == {"1.jpg": 41, "twin.jpg": 77}
    for name, subfolder in (("1.jpg", "z"), ("twin.jpg", "a")):
        (folder / subfolder).mkdir()
        (folder / name).rename(folder / subfolder / name)
    assert xs(folder) == {"z/1.jpg": 41, "a/twin.jpg": 77}


def test_a_retouched_photo_keeps_its_labels(labelled):
    with Image.open(labelled / "1.jpg") as photo:
        ImageEnhance.Brightness(photo).enhance(0.8).save(labelled / "1.jpg", quality=60)
    assert xs(labelled) == {"1.jpg": 41, "2.jpg": 42}


@pytest.mark.parametrize("usurper", ["2.jpg", "3.jpg"])
def test_labels_wait_for_their_photo_when_another_takes_its_name(labelled, tmp_path, usurper):
    away = (labelled / "1.jpg").rename(tmp_path / "away.jpg")
    (labelled / usurper).rename(labelled / "1.jpg")
    second = {"1.jpg" if usurper == "2.jpg" else "2.jpg": 42}
    assert xs(labelled) == {"1 (missing 1).jpg": 41} | second
    away.rename(labelled / "back.jpg")
    assert xs(labelled) == {"back.jpg": 41} | second


@pytest.mark.parametrize("rename", [False, True])
def test_a_photo_is_still_told_from_another_after_a_later_edit_or_a_rename(labelled, label, rename):
    photo = (labelled / "1.jpg").rename(labelled / "one.jpg") if rename else labelled / "1.jpg"
    label(labelled, **{photo.stem: 51})
    (labelled / "3.jpg").replace(photo)
    with LabelStore(labelled) as store:
        assert store.posed() == {f"{photo.stem} (missing 1).jpg", "2.jpg"}


def test_a_rename_is_followed_in_a_large_import_that_was_not_yet_hashed(tmp_path, save_photo, standing):
    names = [save_photo(tmp_path / f"{n}.png", n, (8 + n, 8)).name for n in range(60)]
    with LabelStore(tmp_path) as store:
        store.apply(
            Edit({name: LabelledPhoto(tmp_path, [standing(x=n)]) for n, name in enumerate(names)}),
            commit=False,
        )
        (tmp_path / "0.png").rename(tmp_path / "first.png")
        assert store.rescan() == ["Labels followed 1 renamed or moved photo, such as first.png."]
        assert store.get("first.png").poses[0].points[0, 0] == 0


def test_a_missing_photo_keeps_its_labels_and_can_be_relinked_and_unlinked(labelled):
    (labelled / "1.jpg").unlink()
    with LabelStore(labelled) as store:
        assert (store.missing, store.names) == ({"1.jpg"}, ["1.jpg", "2.jpg", "3.jpg"])
        with pytest.raises(PoseError, match="labels of its own"):
            store.relinking("1.jpg", labelled / "2.jpg")
        undo = store.apply(store.relinking("1.jpg", labelled / "3.jpg"))
        assert (store.missing, store.names) == (set(), ["2.jpg", "3.jpg"])
        redo = store.apply(undo)
        assert (store.missing, store.posed()) == ({"1.jpg"}, {"1.jpg", "2.jpg"})
        store.apply(redo)
    assert xs(labelled) == {"3.jpg": 41, "2.jpg": 42}


@pytest.mark.parametrize("is_retouched", [False, True])
def test_a_photo_replaced_while_open_does_not_get_the_old_labels(labelled, standing, is_retouched):
    edit = Edit({"1.jpg": LabelledPhoto(labelled, [standing(x=99)])})
    with LabelStore(labelled) as store:
        Image.open(labelled / ("1.jpg" if is_retouched else "3.jpg")).save(labelled / "1.jpg", quality=40)
        if is_retouched:
            store.apply(edit)
            assert len(store.labels().photos) == 2
            return
        store.apply(edit)
        exported = store.labels()
        assert [photo.path.name for photo in exported.photos] == ["2.jpg"]
        assert exported.notes == ["Left out 1 replaced photo."]
    assert xs(labelled) == {"1 (missing 1).jpg": 99, "2.jpg": 42}


def test_a_photo_deleted_while_open_keeps_its_labels_and_later_edits(labelled, standing):
    with LabelStore(labelled) as store:
        (labelled / "1.jpg").rename(away := labelled.with_name("away.jpg"))
        store.apply(Edit({"1.jpg": LabelledPhoto(labelled, [standing(x=99)])}))
    away.rename(labelled / "back.jpg")
    assert xs(labelled) == {"back.jpg": 99, "2.jpg": 42}
