"""How many spoilt photos `posecore check` lists first, and how often its fix is right.

python benchmarks/checks.py DATA [--models bundled movenet] [--seeds 5] [--work DIR]

One photo in 20 of Fashionista's training photos is spoilt: in half of them a joint is moved by 0.5 upper
bodies, and in the others the wrists are swapped. Each run is kept in --work; delete it to measure again.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scaffold import kept, unpacked_thunder

import posecore
from posecore.data.labels import LabelSet
from posecore.data.pose import upper_body

ONE_IN, LISTED_SHARE = 20, 0.1
MOVE, MENDED = 0.5, 0.2
"""Upper bodies."""


def spoil(labels: LabelSet, seed: int) -> tuple[LabelSet, dict[int, str]]:
    rng, photos, skeleton = np.random.default_rng(seed), list(labels.photos), labels.skeleton
    wrists = [skeleton.find("left_wrist"), skeleton.find("right_wrist")]
    chosen = rng.choice(len(photos), round(len(photos) / ONE_IN), replace=False).tolist()
    kinds = {index: ("moved", "swapped")[number % 2] for number, index in enumerate(chosen)}
    for index, kind in kinds.items():
        (pose,) = photos[index].poses
        points, angle = pose.points.copy(), rng.uniform(0, 2 * np.pi)
        if kind == "swapped":
            points[wrists] = points[wrists[::-1]]
        else:
            step = MOVE * upper_body(points, skeleton) * np.array([np.cos(angle), np.sin(angle)])
            points[rng.choice(np.flatnonzero(pose.labelled))] += step
        photos[index] = replace(photos[index], poses=[replace(pose, points=points)])
    return replace(labels, photos=photos), kinds


def measure(clean: LabelSet, model: Path | None, seed: int) -> dict:
    spoilt, kinds = spoil(clean, seed)
    start = time.perf_counter()
    report = posecore.check_labels(spoilt, model)
    seconds, first = time.perf_counter() - start, {}
    for finding in report.findings:
        first.setdefault(finding.path, finding)
    listed = list(first)[: round(LISTED_SHARE * len(clean.photos))]
    photos = []
    for index, kind in kinds.items():
        photo, truth = spoilt.photos[index], clean.photos[index].poses[0].points
        fixed = first[photo.path].fixed(photo) if photo.path in listed else photo
        error = np.nanmax(np.hypot(*(fixed.poses[0].points - truth).T)) / upper_body(truth, clean.skeleton)
        is_found = photo.path in listed
        photos.append({"kind": kind, "found": is_found, "mended": is_found and bool(error < MENDED)})
    return {"photos": photos, "seconds": seconds, "listed": len(first)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", choices=["bundled", "movenet"], default=["bundled", "movenet"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks/checks"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    labels = posecore.read_labels(options.data / "fashionista/train.json")
    print("| Model | In the first tenth | By seed | Moved | Swapped | Fix right | Photos listed | Seconds |")
    print("|---" * 8 + "|")
    for name in options.models:
        model = None if name == "bundled" else unpacked_thunder(options.data, options.work)
        runs = [
            kept(options.work / f"{name}-{seed}.json", partial(measure, labels, model, seed))
            for seed in range(options.seeds)
        ]
        photos = [photo for run in runs for photo in run["photos"]]
        cells = [
            name,
            percent(photos, "found"),
            ", ".join(percent(run["photos"], "found") for run in runs),
            *(percent([p for p in photos if p["kind"] == kind], "found") for kind in ("moved", "swapped")),
            percent([photo for photo in photos if photo["found"]], "mended"),
            *(f"{np.median([run[key] for run in runs]):.0f}" for key in ("listed", "seconds")),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def percent(photos: list[dict], key: str) -> str:
    return f"{100 * np.mean([photo[key] for photo in photos]):.0f}%"


if __name__ == "__main__":
    main()
