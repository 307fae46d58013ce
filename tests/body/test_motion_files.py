"""One stick figure's three frames, as ASF with AMC and as BVH, whose joints can be worked out by hand."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posecore.body.bank import READERS, bundled_bank, load_bank, read_poses
from posecore.body.motion.clip import MAX_BONES, MAX_BYTES, MAX_POSES
from posecore.body.rig import HIGHEST, JOINTS, LOWEST, unit
from posecore.errors import PoseError

CLIPS = Path(__file__).parent / "clips"
NAMES = ("stick.asf", "stick_01.amc", "stick.bvh")


def changed(folder, name, change):
    """The clip to read, after changing the text of one of the files."""
    shutil.copytree(CLIPS, folder, dirs_exist_ok=True)
    (folder / name).write_bytes(change((CLIPS / name).read_text()).encode())
    return folder / (name if name.endswith("bvh") else "stick_01.amc")


@pytest.mark.parametrize(
    ("name", "bones"),
    [("stick_01.amc", ("lfoot", "lwrist", "rwrist")), ("stick.bvh", ("leftfoot", "lefthand", "righthand"))],
)
def test_joints_are_where_the_angles_put_them(name, bones):
    clip = READERS[Path(name).suffix](CLIPS / name)
    ankle, left, right = (clip.track(next(b for b in clip.bones if b.name == bone)) for bone in bones)
    assert np.allclose(ankle, [(1, 0, 0), (1, 4, 4), (0.5, 0, -1)])
    assert np.allclose(left[1], (2, 10, 2.5))
    cos, sin = np.cos(np.pi / 6), 0.5
    assert np.allclose(right[2], (0.5, 13 - 3 * sin + 2.5 * cos, 2 + 3 * cos + 2.5 * sin))


def test_the_body_takes_the_clips_pose_whichever_the_format():
    amc, bvh = (read_poses(CLIPS / name) for name in NAMES[1:])
    assert np.allclose(amc.angles, bvh.angles, atol=1e-4)

    def direction(frame, joint):
        return unit(np.diff(amc.joints[frame, JOINTS.index(joint) - 1 :][:2], axis=0)[0])

    assert np.allclose(direction(1, "left_knee"), (0, 0, 1), atol=0.01)
    assert np.allclose(direction(1, "left_ankle"), (0, -1, 0), atol=0.01)
    assert np.allclose(direction(1, "left_elbow"), (0, -1, 0), atol=0.01)
    assert np.allclose(direction(1, "left_wrist"), (0, 0, 1), atol=0.01)
    assert np.allclose(direction(2, "right_wrist"), (-0.5, 0.866, 0), atol=0.01)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n\n").replace(" ", "\t"),
        lambda text: "Take 3, exported on Monday\n" + text.upper(),
        lambda text: text.replace(".5", ",5").rstrip(),
    ],
)
def test_untidy_files_give_the_same_poses(tmp_path, name, change):
    assert np.allclose(
        read_poses(changed(tmp_path, name, change)).angles, read_poses(CLIPS / "stick.bvh").angles, atol=1e-4
    )


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("mixamorig:{side}{part}", "UpLeg Leg Foot Arm ForeArm Hand"),
        ("Bip01 {side[0]} {part}", "Thigh Calf Foot UpperArm Forearm Hand"),
        ("{part}.{side[0]}", "thigh shin foot upper_arm forearm hand"),
        ("{side[0]}{part}", "Thigh Shin Foot Shldr ForeArm Hand"),
        ("{side}{part}", "Hip Knee Ankle Shoulder Elbow Wrist"),
    ],
)
def test_other_rigs_names_are_understood(tmp_path, pattern, parts):
    def rename(text):
        for side in ("Left", "Right"):
            for own, part in zip(
                ("UpLeg", "Leg", "Foot", "Arm", "ForeArm", "Hand"), parts.split(), strict=True
            ):
                text = text.replace(f"JOINT {side}{own}\n", f"JOINT {pattern.format(side=side, part=part)}\n")
        return text

    assert (
        read_poses(changed(tmp_path, "stick.bvh", rename)).angles == read_poses(CLIPS / "stick.bvh").angles
    ).all()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("stick.bvh", "Frames: 3", "Frames: 300", "states 300 frames and has 3"),
        ("stick.bvh", "\n0.5 8", "\n8", r"stick.bvh, line \d+: expected 42 numbers, found 41"),
        ("stick.bvh", "\n0.5 8", "\nnan 8", "NaN"),
        ("stick.bvh", "LeftForeArm", "Tentacle", "no bone is named for the left elbow"),
        ("stick.bvh", "}\nMOTION", "MOTION", "never closed"),
        ("stick.bvh", "}\nMOTION", "}\nROOT Other\nMOTION", "holds one person"),
        ("stick.bvh", "}\nMOTION", "JOINT a { }\n" * MAX_BONES + "}\nMOTION", "limit of 1,000"),
        ("stick.bvh", "OFFSET -1 0 0\n    CH", "OFFSET 1 0 0\n    CH", "do not span a torso"),
        ("stick_01.amc", "rradius 90\n", "", "this frame lacks bones"),
        ("stick_01.amc", "ltibia 90", "tail 90", "line 16: stick.asf has no bone 'tail'"),
        ("stick.asf", "root thorax", "lwrist thorax", "form a loop"),
        ("stick.asf", ":hierarchy", ":notes", "no :hierarchy"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, old, new, message):
    with pytest.raises(PoseError, match=message):
        read_poses(changed(tmp_path, name, lambda text: text.replace(old, new)))


def test_what_is_no_clip_is_refused(tmp_path):
    with pytest.raises(PoseError, match="holds no"):
        load_bank([tmp_path])
    with pytest.raises(PoseError, match=r"skeleton beside it, named stick\.asf"):
        load_bank([Path(shutil.copy(CLIPS / "stick_01.amc", tmp_path))])
    with (tmp_path / "huge.bvh").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(PoseError, match="larger than the limit"):
        load_bank([tmp_path / "huge.bvh"])


def test_a_long_still_clip_is_one_pose(tmp_path):
    clip = changed(
        tmp_path, "stick.bvh", lambda text: text.rsplit("\n", 4)[0] + f"\n{'0 ' * 42}" * (MAX_POSES + 1)
    )
    assert len(READERS[".bvh"](clip).values) <= MAX_POSES
    assert len(read_poses(clip)) == 1


def test_added_clips_join_the_bank_with_their_mirror_images():
    bank, own = load_bank([CLIPS]), read_poses(CLIPS / "stick.bvh")
    assert len(bank) == len(bundled_bank()) + 12
    assert bank.distances(own.with_mirror_images().angles[4].astype(float)).min() < 1e-3


def test_clips_are_found_in_subfolders_and_hidden_files_are_passed_over(tmp_path):
    subject = tmp_path / "subjects" / "01"
    subject.mkdir(parents=True)
    shutil.copy(CLIPS / "stick.asf", subject)
    shutil.copy(CLIPS / "stick_01.amc", subject / "walk.amc")
    for name in ("._stick.asf", "._walk.amc"):  # macOS leaves these on shared drives.
        (subject / name).write_bytes(b"\0\5")
    assert len(load_bank([tmp_path])) == len(bundled_bank()) + 6


WORDS = st.sampled_from(
    ["", "\n", "{", "}", "0", "-1", "1e308", "inf", "9" * 5000, "²", "root", "end", "MOTION", ":root"]
)


@settings(max_examples=300)
@given(
    st.sampled_from(NAMES),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), WORDS | st.text(max_size=4)), max_size=3),
)
def test_any_damage_gives_valid_poses_or_a_one_line_error(tmp_path_factory, name, damages):
    def damage(text):
        for share, length, word in damages:
            start = int(share * len(text))
            text = text[:start] + word + text[start + length :]
        return text

    try:
        poses = read_poses(changed(tmp_path_factory.getbasetemp() / "fuzz", name, damage))
    except PoseError as error:
        assert "stick" in str(error) and str(error).isprintable()
    else:
        assert (poses.angles >= LOWEST - 1e-6).all() and (poses.angles <= HIGHEST + 1e-6).all()
