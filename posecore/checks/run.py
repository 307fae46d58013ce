"""From labels and a model to a ranked list of probable mistakes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..data.edits import joint_gap
from ..data.formats import read_labels
from ..data.labels import LabelledPhoto, LabelSet, counted
from ..data.photos import content_hash, photo_size
from ..data.pose import Pose, match_joints
from ..data.skeleton import Skeleton, infer_skeleton
from ..errors import PoseError
from ..running.parallel import map_with_progress, parallel_map
from ..running.progress import Progress, no_progress
from ..settings import Settings
from ..training.screening import FEWEST_PEOPLE, Poses
from .copies import find_copies, thumbnail
from .evidence import calibrate
from .findings import Finding, Kind, Report
from .people import Examiner, Person
from .shapes import FOLDS, Shapes
from .sighting import Sighting, sight_people, size_for
from .witnesses import CHECKING_POSES, Witness, witnesses

if TYPE_CHECKING:
    from ..models.model import Model

_COPY_LOG_ODDS = 5.0
_BATCH, _CALIBRATING_BATCHES = 16, 12
"""Photos. Only those that calibrate a model keep their maps in memory together."""


class _PhotoFile(NamedTuple):
    digest: str
    size: tuple[int, int]
    thumbnail: NDArray[np.uint8]


def check_labels(
    labels: LabelSet | Path | str,
    model: "Model | Path | str | None" = None,
    *,
    preset: str | Settings = "quick",
    progress: Progress = no_progress,
) -> Report:
    """Look for mistakes among the accepted poses. Nothing is changed: see `Finding.fixed`.

    model: it judges only photos that it did not learn from. By default the bundled one.
    preset: for the models that are trained where none exists that knows the joints and not the photo.
    """
    labels = labels if isinstance(labels, LabelSet) else read_labels(labels)
    notes, failures = list(labels.notes), dict[Path, str]()
    groups = (photo.accepted for photo in labels.photos if len(photo.accepted) > 1)
    numbers: dict[Pose | None, int] = {
        pose: number for poses in groups for number, pose in enumerate(poses, 1)
    }
    photos, files = _readable(labels.photos, failures, progress)
    if not photos:
        raise PoseError(" ".join(["There is no labelled photo to check.", *list(failures.values())[:1]]))
    labels, asked = replace(labels, photos=photos), Counter[str]()
    findings = list(_duplicates(labels, files))
    try:
        check = _PoseCheck(labels, files, progress)
    except PoseError as error:
        notes.append(f"Only duplicates were looked for. {error}")
    else:
        hashes, checked = [file.digest for file in files], check.examiner.shapes.skeleton
        if rare := [name for name in labels.skeleton.joints if checked.find(name) is None]:
            notes.append(f"Too seldom labelled to check: {', '.join(rare)}.")
        for witness in witnesses(labels, hashes, checked, model, preset, progress, notes.append):
            for found in check.findings(witness):
                findings.append(replace(found, person=numbers.get(found.label)))
            asked.update({witness.name: len(witness.photos)} if witness.model else {})
        if check.unsighted:
            people = counted(len(check.unsighted), "person", "people")
            notes.append(
                f"Too small or outside the photo for a model to see: {people}, as in {min(check.unsighted)}."
            )
    findings.sort(key=lambda finding: -finding.log_odds)
    return Report(findings, len(photos), dict(asked), notes, failures)


def _readable(
    everything: Sequence[LabelledPhoto], failures: dict[Path, str], progress: Progress
) -> tuple[list[LabelledPhoto], list[_PhotoFile]]:
    """The photos with labelled joints, without their other poses."""

    def read(photo: LabelledPhoto) -> _PhotoFile | None:
        try:
            return _PhotoFile(content_hash(photo.path), photo_size(photo.path), thumbnail(photo.path))
        except PoseError as error:
            failures[photo.path] = str(error)
            return None

    photos = [replace(p, poses=[pose for pose in p.accepted if pose.labelled.any()]) for p in everything]
    photos = [photo for photo in photos if photo.poses and not photo.skipped]
    files = map_with_progress(read, photos, "Reading photos", progress)
    return [photo for photo, file in zip(photos, files, strict=True) if file], list(filter(None, files))


def _duplicates(labels: LabelSet, files: Sequence[_PhotoFile]) -> Iterator[Finding]:
    """The one to keep is that which is held out, or took most work, or has no "copy" added to its name."""

    def worth(index: int) -> tuple[bool, bool, int, int]:
        photo = labels.photos[index]
        stated = sum(int(pose.stated.sum()) for pose in photo.poses)
        return photo.split == "test", photo.split == "validation", stated, -len(photo.path.name)

    order = sorted(range(len(files)), key=worth, reverse=True)
    for pair in find_copies([files[index].thumbnail for index in order]):
        copy, original = (labels.photos[order[place]].path for place in pair)
        if copy != original:  # A file may list a photo once for each of its people.
            yield Finding(Kind.DUPLICATE, copy, _COPY_LOG_ODDS, labels.skeleton, original=original)


class _PoseCheck:
    def __init__(self, labels: LabelSet, files: Sequence[_PhotoFile], progress: Progress) -> None:
        self._labels, self._files, self._progress = labels, files, progress
        poses = np.array([pose.points for photo in labels.photos for pose in photo.poses])
        checked = _often_labelled(poses, labels.skeleton)
        shapes = Shapes(np.array([match_joints(p, labels.skeleton, checked) for p in poses]), checked)
        self.examiner = Examiner(labels.skeleton, shapes, poses)
        self._firsts = np.cumsum([0, *(len(photo.poses) for photo in labels.photos)])
        self._done = 0
        self.unsighted: list[Path] = []
        """A photo for each person whom no model could look at."""

    def findings(self, witness: Witness) -> Iterator[Finding]:
        count = -(-len(witness.photos) // _BATCH)
        # Every batch draws on the whole folder, so the first few stand for it.
        batches = (self._people(witness, witness.photos[start::count]) for start in range(count))
        first = [person for _ in range(min(count, _CALIBRATING_BATCHES)) for person in next(batches)]
        calibration = calibrate([*map(self.examiner.aligned, first)], len(self.examiner.stored))
        for person in chain(first, chain.from_iterable(batches)):
            yield from self.examiner.findings(person, calibration, witness.name)

    def _people(self, witness: Witness, photos: list[int]) -> list[Person]:
        found = parallel_map(lambda index: self._people_in(index, witness.model), photos)
        self._done += len(photos)
        self._progress(CHECKING_POSES, self._done, len(self._files))
        return list(chain.from_iterable(found))

    def _people_in(self, index: int, model: "Model | None") -> list[Person]:
        photo, shapes = self._labels.photos[index], self.examiner.shapes
        poses = np.array([pose.points[self.examiner.stored] for pose in photo.poses])
        sizes = np.array([shapes.size(points) for points in poses])
        people = np.flatnonzero(sizes > 0)  # Without one whole limb there is nothing to measure by.
        sightings: Sequence[Sighting | None] = [None] * len(people)
        if model and len(people):
            own = np.array([size_for(model, poses[p], shapes.skeleton) or sizes[p] for p in people])
            sightings = sight_people(model, photo.path, poses[people], own, shapes.skeleton)
            self.unsighted += [photo.path] * sightings.count(None)
        return [
            Person(
                photo.path,
                photo.poses[person],
                int(self._firsts[index] + person) % FOLDS,
                self._files[index].size,
                seen if seen and _is_of(seen.pose, person, poses, shapes.skeleton) else None,
            )
            for person, seen in zip(people.tolist(), sightings, strict=True)
        ]


def _is_of(seen: Pose, person: int, poses: Poses, skeleton: Skeleton) -> bool:
    """Whether the model's pose is nearer to this person than to any labelled neighbour."""
    return bool(np.argmin([joint_gap(seen, Pose(points), skeleton) for points in poses]) == person)


def _often_labelled(poses: Poses, skeleton: Skeleton) -> Skeleton:
    """The skeleton without the joints that too few people have for statistics."""
    kept = np.flatnonzero(np.isfinite(poses[..., 0]).sum(axis=0) >= FEWEST_PEOPLE).tolist()
    if len(kept) < 2:
        raise PoseError(
            f"Checking poses needs two joints that are labelled on {FEWEST_PEOPLE} people or more."
        )
    if len(kept) == len(skeleton):
        return skeleton
    links = [(kept.index(a), kept.index(b)) for a, b in skeleton.edges if a in kept and b in kept]
    return infer_skeleton([skeleton.joints[joint] for joint in kept], links)
