"""Everyone in a photo: each proposal is read as a pose, and each person keeps the surest of theirs."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.pose import Box
from ..detect.boxes import Corners, box_of, corners_of, overlaps, person_boxes, suppress
from ..detect.detector import LOWEST_SCORE, Detection, sizes_to_detect
from ..detect.evidence import box_evidence, torso_evidence
from ..errors import PoseError
from ..features.stack import Bytes
from ..features.views import Coordinates
from ..models.model import Model
from ..odds import logit, sigmoid
from ..running.parallel import parallel_map
from .estimator import Estimator, checked_pyramid
from .reading import Evidence, Reading
from .results import Estimate
from .search import SIZE_STEP, checked_size, sight, sizes_to_search

MIN_FIRST_SCORE, MIN_FURTHER_SCORE = 0.5, 0.2
"""A photo needs one person as sure as the first. Then it is no empty scene, and the others need less."""
MOST_PROPOSALS = 120
FOREST_WEIGHTS = (0.92, -1.6, 0.4, 1.5, -0.8, -1.8, -0.1)
NETWORK_WEIGHTS = (0.76, -1.1, 1.4, 1.05, -1.1, 0.0, -0.8)
"""Of a person's `Cues`, and the constant: from logistic fits (see docs/people.md)."""
_FIRST_BATCH, _BATCH = 12, 8
"""Detections are read in batches for as long as each batch finds somebody new."""
_SIGHTINGS = 4
"""That are read beside the detections."""
_SAME_BOX, _SAME_JOINTS = 0.5, 0.5
"""A pose is a surer one's double if their boxes overlap more, or more of its joints lie on the other's."""
_ON_A_LIMB, _BOX_INSET, _ARMS = 0.25, 0.3, 0.85
"""In upper bodies."""
_DETECTED_BOX, _WIDENING = 0.25, 1.1
"""A missed limb leaves a pose's box too narrow. So it takes this share of the detection's, and is widened."""
_ALONE = 0.6
"""What is left of the score of a person whom only the search for one finds."""
_SMALLEST_BOX = 8
"""Pixels."""
_BOX_HEIGHTS = (4.4, 3.6, 2.9, 2.3, 1.8)
"""In upper bodies: what the longer side of a drawn box may be."""
_BOX_FIT = 6.0
"""The log odds that a pose gains by filling a drawn box."""


class _Proposal(NamedTuple):
    points: Coordinates
    upper_body: float
    detection: Detection | None = None
    turns: int = 0


class Cues(NamedTuple):
    """What a person's score is a logistic function of."""

    pose: float
    """The pose's own evidence."""
    outside: float
    """The share of its joints that are outside the photo."""
    detection: float
    log_size: float
    """Of the person, relative to the photo."""
    box_covered: float = 0
    joints_taken: float = 0
    """The share of the box, and of the joints, that a surer person has."""


@dataclass(frozen=True, eq=False)
class Person:
    reading: Reading
    upper_body: float
    box: Corners
    detection: Detection | None
    cues: Cues

    def sharing(self, box: float, joints: float) -> "Person":
        return replace(self, cues=self.cues._replace(box_covered=box, joints_taken=joints))


def check_for_everyone(model: Model) -> None:
    if not model.can_find_everyone:
        raise PoseError("A model of the paper preset reads one person a photo, and can't find everyone.")


def find_everyone(
    estimator: Estimator,
    photo: Bytes,
    upper_body: float | None = None,
    min_score: float | None = None,
    *,
    prominent: Estimate | None = None,
) -> list[Estimate]:
    """An estimate for each person in an RGB photo, the surest first. Each has one pose, with a box.

    upper_body: only people of about this size, in pixels, are looked for.
    min_score: in place of both MIN_FIRST_SCORE and MIN_FURTHER_SCORE.
    prominent: the photo's one-person estimate, if the caller has made it. That can save making it again.
    """
    search = PeopleSearch(estimator, photo)
    if upper_body is not None:
        checked_size(upper_body, *search.pyramid.size)
    first, floor = (MIN_FIRST_SCORE, MIN_FURTHER_SCORE) if min_score is None else (min_score, min_score)
    people = search.people(upper_body)
    surest = search.chance(people[0]) if people else 0
    if surest < MIN_FIRST_SCORE:
        # The search for one person also tries the photo turned, and asks the layers that stand on a base.
        alone = prominent or estimator.estimate(photo, upper_body)
        score = _ALONE * (alone.poses[0].score or 0) if alone.poses else 0
        if score >= MIN_FIRST_SCORE and alone.reading:
            return [search.reported(alone.reading, score)] if score >= first else []
    likely = [person for person in people if search.chance(person) >= floor and surest >= first]
    final = search.distinct(parallel_map(search.read_closely, likely))
    found = parallel_map(search.estimate_of, [person for person in final if search.chance(person) >= floor])
    return [estimate for estimate in found if estimate.poses]


def estimate_in_box(estimator: Estimator, photo: Bytes, box: Box) -> Estimate:
    """The pose of the person whom `box` was drawn around, however doubtful."""
    search = PeopleSearch(estimator, photo)
    corners = np.sort(corners_of(box), axis=0).clip(0, search.pyramid.size)
    width, height = sides = corners[1] - corners[0]
    if not (sides >= _SMALLEST_BOX).all():
        raise PoseError(f"A box must cover at least {_SMALLEST_BOX} by {_SMALLEST_BOX} pixels of the photo.")
    evidence = partial(box_evidence, corners, len(search.judge.model.skeleton))
    proposals = [
        _Proposal(_inner(corners, size), size, None, turns)
        for size in sides.max() / np.array(_BOX_HEIGHTS)
        for turns in ((0, 1, 3) if width > 1.3 * height else (0,))
    ]
    best = max(
        parallel_map(partial(search.read, evidence=evidence), proposals),
        key=lambda person: (
            search.odds(person) + _BOX_FIT * overlaps(person.box[None], corners[None])[0][0, 0]
        ),
    )
    return search.estimate_of(search.read_closely(best, evidence))


def _proposal_of(detection: Detection) -> _Proposal:
    """With room for spread or raised arms, which a detection's box often lacks."""
    size, box = detection.upper_body, corners_of(detection.box)
    reach = [(box[:, 0].mean() + side * _ARMS * size, box[0, 1]) for side in (-1, 1)]
    return _Proposal(np.concatenate([_inner(box, size), reach]), size, detection)


def _inner(box: Corners, size: float) -> Coordinates:
    """About the extent of the joints in a person's box."""
    return np.array(
        [np.minimum(box[0] + _BOX_INSET * size, box[1]), np.maximum(box[1] - _BOX_INSET * size, box[0])]
    )


class PeopleSearch:
    """Of one photo. As with one person, it is the deepest base that judges who is there."""

    def __init__(self, estimator: Estimator, photo: Bytes) -> None:
        check_for_everyone(estimator.model)
        self.estimator, self.pyramid = estimator, checked_pyramid(photo)
        self.judge = Estimator(estimator.model.deepest)
        self.weights = np.array(NETWORK_WEIGHTS if self.judge.model.network else FOREST_WEIGHTS)
        self.detections: list[Detection] = []
        self._detected_boxes = np.empty((0, 2, 2))

    def people(self, upper_body: float | None = None) -> list[Person]:
        """Each from a single reading, the surest first."""
        if detector := self.estimator.model.people_detector:
            sizes = [upper_body * step for step in (0.85, 1, 1.18)] if upper_body else ()
            self.detections = detector.detect(self.pyramid, most=MOST_PROPOSALS, sizes=sizes)
            self._detected_boxes = np.reshape([corners_of(each.box) for each in self.detections], (-1, 2, 2))
        waiting = list(map(_proposal_of, self.detections))
        sightings = self._sightings(upper_body)
        waiting = sightings[:_SIGHTINGS] + waiting if detector else sightings
        people: list[Person] = []
        count, found = _FIRST_BATCH + _SIGHTINGS * bool(detector), 0
        while waiting:
            people = self.distinct(people + parallel_map(self.read, waiting[:count]))
            before, found = found, sum(self.chance(person) >= MIN_FURTHER_SCORE for person in people)
            if found == before:
                break
            waiting, count = waiting[count:], _BATCH
        return people

    def read(self, proposal: _Proposal, evidence: Evidence | None = None) -> Person:
        points, size, detection, turns = proposal
        reading = self.judge.read_near(self.pyramid, points, size, turns, evidence or self._joint(detection))
        model, size, is_seen = self.judge.model, self.judge.model.size_in(reading.view), ~reading.outside
        detection, detected = self._detection_of(reading)
        if reading.guess:
            own = float(logit(reading.guess.score, 1e-6))
        else:
            own = (reading.presence - model.even_score) * is_seen.mean()
        box = self._box(reading, self.judge)
        prominence = np.log(3 * max(*np.ptp(box, axis=0), 1) / np.sqrt(np.prod(self.pyramid.size)))
        return Person(reading, size, box, detection, Cues(own, 1 - is_seen.mean(), detected, prominence))

    def read_closely(self, person: Person, evidence: Evidence | None = None) -> Person:
        reading = self.judge.read_closely(
            self.pyramid, person.reading, evidence or self._joint(person.detection)
        )
        return replace(person, reading=reading, box=self._box(reading, self.judge))

    def odds(self, person: Person) -> float:
        return float(self.weights @ (*person.cues, 1))

    def chance(self, person: Person) -> float:
        return float(sigmoid(self.odds(person)))

    def distinct(self, people: list[Person]) -> list[Person]:
        """Without doubles, and with what each shares with those before it among its cues."""
        kept: list[Person] = []
        alone = [person.sharing(0, 0) for person in people if not person.reading.outside.all()]
        for person in sorted(alone, key=self.odds, reverse=True):
            shared, covered = overlaps(
                person.box[None], np.reshape([other.box for other in kept], (-1, 2, 2))
            )
            taken = max((self._taken(person, kept[index]) for index in np.flatnonzero(covered[0])), default=0)
            if shared.max(initial=0) <= _SAME_BOX and taken <= _SAME_JOINTS:
                kept.append(person.sharing(covered.max(initial=0), taken))
        return sorted(kept, key=self.odds, reverse=True)

    def estimate_of(self, person: Person) -> Estimate:
        reading = self.estimator.read_over(self.pyramid, person.reading)
        return self.reported(reading, self.chance(person), person.detection)

    def reported(self, reading: Reading, score: float, detection: Detection | None = None) -> Estimate:
        estimate = self.estimator.report(self.pyramid, reading, min_score=0)
        box = self._box(reading, self.estimator)
        if detection:
            box += _DETECTED_BOX * (corners_of(detection.box) - box)
        box = box.mean(axis=0) + (box - box.mean(axis=0)) * (_WIDENING, 1)
        held = np.concatenate([box, reading.in_view])
        box = np.clip([np.nanmin(held, axis=0), np.nanmax(held, axis=0)], 0, self.pyramid.size)
        poses = [replace(pose, score=score, box=box_of(box)) for pose in estimate.poses]
        return replace(estimate, poses=poses, detection=detection)

    def _taken(self, person: Person, other: Person) -> float:
        """The share of the person's joints that lie on the other's limbs."""
        joints, ends = person.reading.points[~person.reading.outside], other.reading.points
        limbs = np.concatenate([ends, ends[self.judge.model.mixture.edges].mean(axis=1)])
        apart = np.linalg.norm(joints[:, None] - limbs, axis=2).min(axis=1)
        return float((apart < _ON_A_LIMB * max(person.upper_body, other.upper_body)).mean())

    def _box(self, reading: Reading, reader: Estimator) -> Corners:
        box = person_boxes(reading.points, reader.model.skeleton, reader.model.size_in(reading.view))
        return box.clip(0, self.pyramid.size)

    def _joint(self, detection: Detection | None) -> Evidence | None:
        return partial(torso_evidence, [detection], self.judge.model.skeleton) if detection else None

    def _sightings(self, upper_body: float | None) -> list[_Proposal]:
        """Layer 1's proposals. Beside a detector they leave small people to it, who take the longest."""
        model, size = self.judge.model, self.pyramid.size
        if not model.layers:
            return []
        sizes = [upper_body] if upper_body else sizes_to_search(*size)
        has_detector = self.estimator.model.people_detector is not None
        if not (upper_body or has_detector):
            while sizes[0] / SIZE_STEP >= sizes_to_detect(*size)[0]:
                sizes.insert(0, sizes[0] / SIZE_STEP)
        seen = sight(model, self.pyramid, sizes, most=_SIGHTINGS if has_detector else MOST_PROPOSALS // 4)
        boxes = np.array([person_boxes(each.points, model.skeleton, each.upper_body) for each in seen])
        groups = suppress(boxes, np.array([each.score for each in seen]), 0.6, MOST_PROPOSALS)
        return [_Proposal(seen[group[0]].points, seen[group[0]].upper_body) for group in groups]

    def _detection_of(self, reading: Reading) -> tuple[Detection | None, float]:
        """The best detection of about this box, and its score less a cost for how far off it is."""
        shared = overlaps(self._box(reading, self.judge)[None], self._detected_boxes)[0][0]
        scores = np.array([found.score for found in self.detections]) - 4 * np.maximum(_SAME_BOX - shared, 0)
        if scores.max(initial=LOWEST_SCORE) <= LOWEST_SCORE or shared[scores.argmax()] < 0.3:
            return None, LOWEST_SCORE if self.estimator.model.people_detector else 0
        return self.detections[scores.argmax()], float(scores.max())
