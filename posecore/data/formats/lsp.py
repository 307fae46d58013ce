"""Leeds Sports Pose; also read here are its relatives, LSP-extended and Image Parsing."""

import numpy as np

from ..files import read_bytes
from ..labels import SPLITS, LabelledPhoto, LabelSet
from ..pose import Pose
from ..skeleton import load_skeleton
from .matlab import read_arrays
from .reading import MAX_PEOPLE, Source, check_count, checked_points
from .writing import Export

JOINTS = 14
LSP_TRAIN, LSP_PHOTOS = 1000, 2000
PARSE_TRAIN, PARSE_PHOTOS = 100, 305
TAGS = (None, *SPLITS)
"""What our own `split` variable counts through."""


def read(source: Source) -> LabelSet:
    wanted = ("joints", "ptsAll", "split", "sides_assumed")
    variables = read_arrays(read_bytes(source.path), wanted, 3 * JOINTS * MAX_PEOPLE)
    if not variables.keys() & {"joints", "ptsAll"}:
        raise ValueError("holds neither LSP's `joints` nor Image Parsing's `ptsAll`")
    name = "joints" if "joints" in variables else "ptsAll"
    values = np.atleast_3d(variables[name])  # MATLAB drops the last axis of one person.
    count, digits, train = values.shape[2], 4, None
    check_count(count, JOINTS)
    occluded = np.zeros((count, JOINTS), bool)
    observer = source.path.stem.lower().endswith("jointsoc")
    if values.shape[:2] == (3, JOINTS):
        points = checked_points(values[:2].T)
        occluded = (values[2].T == 1) & ~np.isnan(points[..., 0])
        train = LSP_TRAIN if LSP_TRAIN < count <= LSP_PHOTOS else None
    elif values.shape[:2] == (JOINTS, 3):
        points, digits = checked_points(values[:, :2].transpose(2, 0, 1), values[:, 2].T == 1), 5
    elif values.shape[:2] == (JOINTS, 2) and name == "ptsAll":
        points, observer = checked_points(values.transpose(2, 0, 1) - 1), True
        train = PARSE_TRAIN if count == PARSE_PHOTOS else None
    else:
        raise ValueError(f"{name} has the shape {values.shape}, not (3, 14, N), (14, 3, N) or (14, 2, N)")

    notes = ["The labels are observer-centric, so everybody is taken to face the camera."] if observer else []
    assumed = variables.get("sides_assumed", np.full(count, observer)).reshape(count)
    splits: list[str | None] = [None] * count
    if "split" in variables:
        splits = [TAGS[int(tag)] for tag in variables["split"].reshape(count)]
    elif train:
        splits = ["train" if index < train else "test" for index in range(count)]
        notes.append(f"Photos {train + 1} to {count} are tagged test, as in the published split.")
    names = [f"im{index + 1:0{digits}}" for index in range(count)]
    paths = source.locate(names, source.folder / "images", (source.folder,), stems=True)
    photos = [
        LabelledPhoto(path, [Pose(points[i], bool(assumed[i]), occluded=occluded[i])], splits[i])
        for i, path in enumerate(paths)
    ]
    return LabelSet(load_skeleton("lsp"), photos, notes)


def write(export: Export) -> None:
    from scipy.io import savemat

    people: list[tuple[LabelledPhoto, Pose]] = []
    for photo in export.each_photo():
        for pose in photo.poses:
            people.append((photo, pose))
            export.copy_photo(photo.path, f"images/im{len(people):04}.jpg", plain_jpeg=True)
    rows = np.array([np.c_[pose.points, pose.occluded | ~pose.labelled] for _, pose in people])
    variables = {
        "joints": rows.reshape(-1, JOINTS, 3).T,
        "split": np.array([TAGS.index(photo.split) for photo, _ in people], np.uint8),
        "sides_assumed": np.array([pose.sides_assumed for _, pose in people], np.uint8),
    }
    savemat(export.target / "joints.mat", variables, do_compression=True)
    renamed = sum(photo.path.name != f"im{index:04}.jpg" for index, (photo, _) in enumerate(people, 1))
    export.note(renamed, "photo", "LSP numbers its photos, so the names of {} are lost.")
    several = sum(len(photo.poses) > 1 for photo in export.photos)
    export.note(several, "photo", "LSP has one person a photo, so each person of {} gets a copy.")
    export.note(sum(not photo.poses for photo in export.photos), "photo", "Left out {} without people.")
    unlabelled = sum(int((~pose.labelled).sum()) for _, pose in people)
    export.note(unlabelled, "unlabelled joint", "LSP has no mark for {}: written as NaN and occluded.")
