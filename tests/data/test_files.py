import pytest

from posecore.data.files import folder_atomically, write_atomically
from posecore.errors import PoseError


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind(tmp_path):
    resource = pytest.importorskip("resource")
    write_atomically(path := tmp_path / "labels.json", "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(PoseError, match=r"labels.json: File too large"):
            write_atomically(path, bytes(5000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_the_working_folder_is_not_replaced_under_the_users_feet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PoseError, match="a new folder inside it"):
        fill(tmp_path, "first")


def fill(target, text, fail=False):
    with folder_atomically(target) as draft:
        (draft / f"{text}.txt").write_text(text)
        if fail:
            raise KeyboardInterrupt


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    fill(target := tmp_path / "out", "first")
    fill(target, "second")
    with pytest.raises(KeyboardInterrupt):
        fill(target, "third", fail=True)
    assert [path.name for path in tmp_path.rglob("*.txt")] == ["second.txt"]


@pytest.mark.parametrize("users_file", ["first.txt", "mine.txt", ".hidden"])
def test_a_folder_that_the_user_has_changed_is_never_replaced(tmp_path, users_file):
    fill(target := tmp_path / "out", "first")
    (target / users_file).write_text("my own work")
    with pytest.raises(PoseError, match="already holds other files"):
        fill(target, "second")
    assert (target / users_file).read_text() == "my own work"
