"""Assisted labelling: a simulated user's drags, the time to re-solve, the queue, and the confidences.

python benchmarks/assist.py DATA [PART ...] [--work DIR] [--tune] [--trials N]

Models learn from Fashionista's training photos and are scored on val.json, or with --tune on the last 56
of train.json. Models and results are kept in --work; delete a file to make it again.
"""

import argparse
import json
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scaffold import kept, unpacked_thunder
from scipy.stats import mannwhitneyu

import posecore
from posecore.assist.drafts import DOUBTFUL, doubtful
from posecore.assist.people import weighed
from posecore.assist.queue import Queue
from posecore.assist.resolver import Resolver
from posecore.assist.suggestions import poses_in
from posecore.data.edits import empty_pose, place_joint
from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Points, Pose, match_pose, upper_body
from posecore.data.sides import assume_facing_camera, facing_camera

SKELETON = posecore.load_skeleton("lsp")
LIMB_JOINTS = 12
"""The skeleton's first. MoveNet has neither of the other two."""
GOOD_ENOUGH, RIGHT = 0.15, 0.2
TUNING, POOL, CHOSEN = 56, 150, 30
BINS = (0, 0.6, DOUBTFUL, 0.9, 0.95, 1.001)
Result = dict[str, Any]


@dataclass(frozen=True)
class Seen:
    """One photo. Everything has the observer's sides."""

    photo: LabelledPhoto
    truth: Points
    plain: Pose
    """With the estimate's own confidences. Empty if nobody was found."""
    pose: Pose


def errors(pose: Pose, truth: Points) -> np.ndarray:
    """In upper bodies: infinite for a joint that was not suggested, and 0 for one without a label."""
    apart = np.nan_to_num(np.hypot(*(pose.points - truth).T), nan=np.inf, posinf=np.inf)
    return np.where(np.isnan(truth[:, 0]), 0, apart / upper_body(truth, SKELETON))[:LIMB_JOINTS]


def first_of(poses: list[Pose]) -> Pose:
    return (
        assume_facing_camera(replace(poses[0], suggested=True), SKELETON)
        if poses
        else empty_pose(SKELETON, True)
    )


def look(estimator: posecore.Estimator, photo: LabelledPhoto) -> Seen:
    estimate = estimator.estimate(posecore.load_photo(photo.path))
    plain, pose = (first_of(poses_in(SKELETON, each)) for each in (estimate, weighed(estimate)))
    return Seen(photo, facing_camera(photo.poses[0].points, SKELETON), plain, pose)


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    tune: bool
    trials: int

    def photos(self, name: str) -> list[LabelledPhoto]:
        labels = posecore.read_labels(self.data / "fashionista" / f"{name}.json")
        assert labels.skeleton == SKELETON
        return labels.photos

    @property
    def scored(self) -> list[LabelledPhoto]:
        return self.photos("train")[-TUNING:] if self.tune else self.photos("val")

    def trained(self, name: str, photos: list[LabelledPhoto], base: Path | str) -> posecore.Estimator:
        if not (path := self.work / f"{name}.posemodel").exists():
            posecore.save_model(posecore.train(LabelSet(SKELETON, photos), "quick", base=base), path)
        return posecore.Estimator(path)

    def on_thunder(self) -> posecore.Estimator:
        return self.trained("fifty", self.photos("train_50"), unpacked_thunder(self.data, self.work))

    def peer(self) -> list[Pose]:
        """MoveNet Thunder as it comes."""
        listed, out = self.work / "scored.json", self.work / "peer.json"
        write_labels(LabelSet(SKELETON, self.scored), listed, "coco")
        command = [sys.executable, self.data.parent / "tools/peer_movenet.py", listed, "--out", out]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        found = posecore.read_labels(out, suggestions=True)
        by_name = {
            photo.path.name: match_pose(photo.poses[0], found.skeleton, SKELETON) for photo in found.photos
        }
        return [first_of([by_name[photo.path.name]]) for photo in self.scored]


@cache
def both_models(bench: Bench) -> dict[str, tuple[posecore.Estimator, list[Seen]]]:
    estimators = {"50 photos on Thunder": bench.on_thunder(), "bundled": posecore.Estimator()}
    return {name: (each, [look(each, photo) for photo in bench.scored]) for name, each in estimators.items()}


def count_drags(
    pose: Pose, truth: Points, resolver: Resolver | None, rng: np.random.Generator | None = None
) -> int:
    """The user drags the worst joint to its true place, or with `rng` any wrong one, until none is wrong."""
    drags = 0
    while len(wrong := np.flatnonzero((apart := errors(pose, truth)) > GOOD_ENOUGH)):
        joint, drags = int(rng.choice(wrong) if rng else apart.argmax()), drags + 1
        pose = (
            resolver.pin(pose, joint, truth[joint]) if resolver else place_joint(pose, joint, *truth[joint])
        )
    return drags


def resolver_for(estimator: posecore.Estimator, seen: Seen) -> Resolver | None:
    has_pose = seen.pose.labelled.any()
    return (
        Resolver(estimator, posecore.load_photo(seen.photo.path), seen.pose, SKELETON) if has_pose else None
    )


def drags(bench: Bench) -> Result:
    counts, rng = {}, np.random.default_rng(0)
    for name, (estimator, photos) in both_models(bench).items():
        rows = []
        for seen in photos:
            resolver = resolver_for(estimator, seen)
            rows.append(
                [count_drags(seen.pose, seen.truth, *how) for how in ((None,), (resolver,), (resolver, rng))]
            )
        titles = (name, f"{name}, re-solving", f"{name}, re-solving, in any order")
        counts |= dict(zip(titles, np.mean(rows, axis=0), strict=True))
    peer = np.mean(
        [count_drags(pose, seen.truth, None) for pose, seen in zip(bench.peer(), photos, strict=True)]
    )
    return {
        name: {"drags a photo": round(count, 2), "of MoveNet's": round(count / peer, 2)}
        for name, count in {"MoveNet Thunder alone": peer, **counts}.items()
    }


def resolving(bench: Bench) -> Result:
    """Drags that are long enough to solve the structure at every step."""
    figures = {}
    for name, estimator in (("50 photos on Thunder", bench.on_thunder()), ("bundled", posecore.Estimator())):
        reading, steps = [], []
        for index, seen in enumerate(look(estimator, photo) for photo in bench.scored[:24]):
            start, joint = time.perf_counter(), index % LIMB_JOINTS
            if (resolver := resolver_for(estimator, seen)) and seen.pose.labelled[joint]:
                reading.append(time.perf_counter() - start)
                for reach in np.linspace(0.4, 1.2, 20) * upper_body(seen.truth, SKELETON):
                    start = time.perf_counter()
                    resolver.pin(seen.pose, joint, seen.pose.points[joint] + reach)
                    steps.append(time.perf_counter() - start)
        times = {"ms a step": np.median(steps), "99th percentile": np.quantile(steps, 0.99)}
        figures[name] = {
            key: round(1000 * value, 2) for key, value in (times | {"ms to read": np.median(reading)}).items()
        }
    return figures


def confidences(bench: Bench) -> Result:
    figures = {}
    for name, (_, photos) in both_models(bench).items():
        found = [seen for seen in photos if seen.pose.confidences is not None]
        is_right = np.array([errors(seen.pose, seen.truth) <= RIGHT for seen in found])
        for kind, poses in (
            ("estimate's own", [s.plain for s in found]),
            ("weighed", [s.pose for s in found]),
        ):
            stated = np.array([pose.confidences[:LIMB_JOINTS] for pose in poses])
            marked, bins = (
                np.array([doubtful(pose)[:LIMB_JOINTS] for pose in poses]),
                np.digitize(stated, BINS),
            )
            wins = mannwhitneyu(stated[is_right], stated[~is_right]).statistic
            ticked = np.array([not doubtful(pose).any() for pose in poses])
            figures[f"{name}, {kind}"] = {
                "area under ROC": round(wins / is_right.sum() / (~is_right).sum(), 3),
                "joints, % stated, % right": [
                    [int((bins == bin).sum()), percent(stated[bins == bin]), percent(is_right[bins == bin])]
                    for bin in np.unique(bins)
                ],
                "% marked": percent(marked),
                "% right of the marked, of the others": [
                    percent(is_right[marked]),
                    percent(is_right[~marked]),
                ],
                "% confident photos, % right in them": [percent(ticked), percent(is_right[ticked])],
            }
    return figures


def percent(values: np.ndarray) -> float | None:
    return round(100 * float(np.mean(values)), 1) if np.size(values) else None


def in_queue_order(pool: list[Seen]) -> list[Seen]:
    queue, chosen = Queue(), []
    for index, seen in enumerate(pool):
        queue.update(str(index), [seen.pose] if seen.pose.labelled.any() else [])
    while len(chosen) < CHOSEN and (best := queue.best()):
        chosen.append(pool[int(best)])
        queue.update(best, [])
    return chosen


def queue(bench: Bench) -> Result:
    """The bundled model suggests for a pool, some photos are labelled, and `quick` learns from those."""
    bundled, rows = posecore.Estimator(), {}
    everyone = [look(bundled, photo) for photo in bench.photos("train")[:-TUNING]]
    for trial in range(bench.trials):
        pool = [everyone[index] for index in np.random.default_rng(trial).permutation(len(everyone))[:POOL]]
        orders = {"random": pool[:CHOSEN], "queue": in_queue_order(pool)}
        for name, chosen in orders.items():
            model = bench.trained(f"{name}-{trial}", [seen.photo for seen in chosen], "bundled")
            after = np.array(
                [errors(seen.pose, seen.truth) for seen in (look(model, p) for p in bench.scored)]
            )
            row = {
                "drags in a chosen photo": np.mean(
                    [count_drags(seen.pose, seen.truth, None) for seen in chosen]
                ),
                "PCK@0.1 after training": 100 * (after <= 0.1).mean(),
                "PCK@0.2 after training": 100 * (after <= 0.2).mean(),
            }
            for key, value in row.items():
                rows.setdefault(name, {}).setdefault(key, []).append(round(float(value), 3))
    return rows


PARTS = {part.__name__: part for part in (drags, resolving, confidences, queue)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks/assist"))
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--trials", type=int, default=3, help="pools for the queue")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(given.data.resolve(), given.work.resolve(), given.tune, given.trials)
    for part in given.parts or PARTS:
        result = kept(bench.work / f"{part}{'-tune' * bench.tune}.json", partial(PARTS[part], bench))
        print(part)
        for name, figures in result.items():
            print(f"  {name}: {json.dumps(figures)}")


if __name__ == "__main__":
    main()
