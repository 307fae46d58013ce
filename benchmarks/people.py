"""The detector, the joint model and finding everyone: accuracy, false alarms, time and memory.

python benchmarks/people.py DATA [PART ...] [--work DIR]

Each part's result is kept in --work; delete one to measure it again. `calibration` needs
WORK/hold-out.posemodel, from `python scripts/build_model.py DATA --hold-out --out WORK/hold-out.posemodel`.
"""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from engine import Bench, Result, main
from scenes import SCENES, write_scenes

import posecore
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Pose, match_pose
from posecore.detect.boxes import corners_of, overlaps
from posecore.detect.detector import Detector
from posecore.detect.training import DetectorSettings, fit_logistic, train_detector
from posecore.estimation.everyone import PeopleSearch, find_everyone
from posecore.evaluation.precision import BOX, precision_curves
from posecore.models.model import Model
from posecore.running.parallel import parallel_map

TRAIN_ALONE = """
import resource, sys, posecore
from posecore.detect.training import train_detector
train_detector([posecore.read_labels(sys.argv[1])], posecore.find_photos(sys.argv[2])[:200])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024))
"""


def detector_ap(detector: Detector, labels: LabelSet) -> float:
    """Box AP of the detections themselves, with no pose read."""
    blank = np.full((len(labels.skeleton), 2), np.nan)

    def detected(photo: LabelledPhoto) -> LabelledPhoto:
        found = detector.detect(posecore.load_photo(photo.path))
        return LabelledPhoto(photo.path, [Pose(blank, score=each.likelihood, box=each.box) for each in found])

    found = parallel_map(detected, labels.photos)
    return round(
        precision_curves(labels.photos, labels.skeleton, found, labels.skeleton)[1][BOX][0].average, 1
    )


def everyone(bench: Bench, model: Model | Path | None, truth: Path) -> Result:
    """By the independent scorer: as `predict --people` reports them, and with doubtful people kept."""
    out, result = bench.work / "people.json", {}
    for name, floor in (("from 0.02", 0.02), ("default", None)):
        posecore.predict(truth, model, out=out, people=True, min_score=floor)
        result[name] = json.loads(bench.tool("score.py", truth, out, "--people"))
    return result | {"surest, default": bench.score(truth, out)}


def parse(bench: Bench) -> Result:
    train, test = bench.data / "parse/train.json", bench.data / "parse/test.json"
    model = posecore.train(train, "balanced", base="none", detector=True)
    by_aspect = train_detector([posecore.read_labels(train)], settings=DetectorSettings("aspects"))
    result = {
        "detector alone, pose clusters": detector_ap(model.detector, posecore.read_labels(test)),
        "detector alone, aspect ratios": detector_ap(by_aspect, posecore.read_labels(test)),
    }
    for name, each in (("with the detector", model), ("without", replace(model, detector=None))):
        posecore.save_model(each, bench.work / "parse.posemodel")
        result[f"one person, {name}"] = bench.ours(bench.work / "parse.posemodel", test)
        result[f"everyone, {name}"] = everyone(bench, each, test)
    return result


def scenes(bench: Bench) -> Result:
    model, truth = posecore.load_model(), bench.data / "coco/scenes.json"
    return {
        "detector alone": detector_ap(model.detector, posecore.read_labels(truth)),
        "bundled": everyone(bench, model, truth),
        "MoveNet Thunder with our detector": everyone(bench, bench.thunder(), truth),
    }


def threshold(bench: Bench) -> Result:
    empty = posecore.predict(posecore.find_photos(bench.data / "backgrounds")[-100:], people=True).photos
    fashion = posecore.predict(bench.data / "fashionista/val.json", people=True).photos
    return {
        "backgrounds with a person, of 100": sum(bool(photo.poses) for photo in empty),
        "Fashionista with nobody, of 100": sum(not photo.poses for photo in fashion),
    }


def speed(bench: Bench) -> Result:
    estimator, labels = posecore.Estimator(), posecore.read_labels(bench.data / "coco/scenes.json")
    photos = [cv2.resize(posecore.load_photo(photo.path), (640, 480)) for photo in labels.photos[:60]]
    figure = posecore.load_photo(bench.data / "street/images/0001.jpg")
    odd = {
        "a crowd of 60": np.tile(cv2.resize(figure, (100, 150)), (5, 12, 1)),
        "a panorama, 12,800x480": np.hstack(photos[:20]),
        "20x20": photos[0][:20, :20],
    }

    def milliseconds(work, photo: np.ndarray) -> float:
        start = time.perf_counter()
        work(photo)
        return round(1000 * (time.perf_counter() - start), 1)

    def find(photo: np.ndarray) -> list:
        return find_everyone(estimator, photo)

    find(photos[0])
    return {
        "detection, 640x480, ms": median(milliseconds(estimator.model.detector.detect, p) for p in photos),
        "everyone, 640x480, ms": median(milliseconds(find, photo) for photo in photos),
    } | {name: {"people": len(find(photo)), "ms": milliseconds(find, photo)} for name, photo in odd.items()}


def training(bench: Bench) -> Result:
    train_detector(
        [posecore.read_labels(bench.data / "parse/train.json")], settings=DetectorSettings(views=1)
    )
    start, words = time.perf_counter(), (bench.data / "lsp/train.json", bench.data / "backgrounds")
    gigabytes = float(subprocess.check_output([sys.executable, "-c", TRAIN_ALONE, *words]))
    return {"1,000 people": {"s": round(time.perf_counter() - start), "GB": round(gigabytes, 2)}}


def tuning_photos(bench: Bench) -> LabelSet:
    """Pasted scenes, then real photos of one person, then photos of nobody."""
    labels = posecore.read_labels(write_scenes(bench.data, bench.work / "scenes"))
    for name, count in (("parse", 25), ("fashionista", 56)):
        real = posecore.read_labels(bench.data / name / "train.json")
        for photo in real.photos[-count:]:
            poses = [match_pose(pose, real.skeleton, labels.skeleton) for pose in photo.poses]
            labels.photos.append(replace(photo, poses=poses))
    labels.photos += map(LabelledPhoto, posecore.find_photos(bench.data / "backgrounds")[150:200])
    return labels


def judged(model: Model, photo: LabelledPhoto) -> list[tuple[np.ndarray, bool]]:
    """Each person found: their cues, and whether they are somebody's first match."""
    boxes = np.reshape([corners_of(pose.box) for pose in photo.poses], (-1, 2, 2))
    is_free, rows = np.ones(len(boxes)), []
    for person in PeopleSearch(posecore.Estimator(model), posecore.load_photo(photo.path)).people():
        shared = overlaps(person.box[None], boxes)[0][0] * is_free
        if is_right := bool(shared.max(initial=0) >= 0.5):
            is_free[shared.argmax()] = 0
        rows.append((person.cues, is_right))
    return rows


def calibration(bench: Bench) -> Result:
    """The weights in everyone.py."""
    forest, labels, result = posecore.load_model(bench.work / "hold-out.posemodel"), tuning_photos(bench), {}
    network = replace(posecore.load_model(bench.thunder()), detector=forest.detector)
    for name, model in (("forest", forest), ("network", network)):
        # Real photos hold unlabelled onlookers, so only their matches are used. Empty ones count twice.
        rows = [
            row
            for number, photo in enumerate(labels.photos)
            for row in judged(model, photo) * (1 if photo.poses else 2)
            if row[1] or number < SCENES or not photo.poses
        ]
        cues, is_right = map(np.array, zip(*rows, strict=True))
        result[name] = fit_logistic(cues, is_right).round(2).tolist()
    return result


PARTS = {
    "people-parse": parse,
    "people-scenes": scenes,
    "people-threshold": threshold,
    "people-speed": speed,
    "people-training": training,
}

if __name__ == "__main__":
    main(PARTS | ({"calibration": calibration} if "calibration" in sys.argv else {}), __doc__)
