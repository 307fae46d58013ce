"""Cut-outs, the speed of synthesis, and Tables 1 and 3 of Pishchulin et al. 2012 beside ours.

python benchmarks/synthesis.py DATA [PART ...] [--work DIR] [--seeds N] [--trees N]

The scorer is DATA/../tools/score.py. Every photo set and score is kept in --work, so an interrupted run
goes on where it stopped; delete the folder to measure again. Times are CPU seconds.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from PIL import Image
from scaffold import kept, print_table

import posecore
from posecore.body.fitting import fit_body
from posecore.body.variation import Sampling
from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Pose, upper_body
from posecore.detect.training import train_detector
from posecore.running.parallel import parallel_map
from posecore.synth.cutout import cut_out
from posecore.synth.subject import prepare

TREES, VIEWS = 64, 400
"""The quick preset's for 100 people. They are fixed, since a larger set would otherwise get more views."""
MORE_TREES = 64
"""To a layer: they take at least about as long as the synthesis."""
PARTS_OF_PCP = ("torso", "upper_leg", "lower_leg", "upper_arm", "forearm", "head")
RECIPES: dict[str, dict[str, Any]] = {
    "R": {},
    "AR": {"animate": True},
    "all": {"animate": True, "swing": True, "recolour": True, "moved": 0.5},
}
Result = dict[str, float]
Row = Sequence[object]


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    seeds: range
    trees: int = TREES

    @cached_property
    def real(self) -> LabelSet:
        return posecore.read_labels(self.data / "parse/train.json")

    @cached_property
    def backgrounds(self) -> list[Path]:
        return posecore.find_photos(self.data / "backgrounds")[:200]

    def kept(self, name: str, measure: Callable[[], Result]) -> Result:
        return kept(self.work / f"{name}.json", measure)

    def with_synthetic(self, recipe: str | None, count: int, seed: int) -> tuple[list[LabelSet], float]:
        """The real photos and these synthetic ones, and the seconds that making them took."""
        if recipe is None:
            return [self.real], 0.0
        name, options = f"{recipe}-{count}-{seed}", RECIPES[recipe]

        def make() -> Result:
            scenes, start = self.backgrounds if "moved" in options else None, time.process_time()
            posecore.synthesize(self.real, self.work / name, count, backgrounds=scenes, seed=seed, **options)
            return {"seconds": time.process_time() - start}

        seconds = self.kept(name, make)["seconds"]
        return [self.real, posecore.read_labels(self.work / name / "labels.json")], seconds

    def score(self, find: Callable[[np.ndarray], list[Pose]], *options: str) -> Result:
        truth, out = self.data / "parse/test.json", self.work / "found.json"
        labels = posecore.read_labels(truth)
        found = parallel_map(
            lambda photo: LabelledPhoto(photo.path, find(posecore.load_photo(photo.path))),
            labels.photos,
        )
        write_labels(replace(labels, photos=found), out)
        return self.score_file(out, *options)

    def score_file(self, found: Path, *options: str) -> Result:
        truth = self.data / "parse/test.json"
        command = [sys.executable, self.data.parent / "tools/score.py", truth, found, *options]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def pose(self, recipe: str | None, seed: int, trees: int) -> Result:
        def measure() -> Result:
            label_sets, making = self.with_synthetic(recipe, 1200, seed)
            start = time.process_time()
            model = posecore.train(label_sets, "quick", seed=seed, base="none", trees=trees, views=VIEWS)
            times = {"synthesis": making, "training": time.process_time() - start}
            estimator = posecore.Estimator(model)
            size = median(upper_body(photo.poses[0].points, model.skeleton) for photo in self.real.photos)
            return times | self.score(lambda photo: estimator.estimate(photo, size, min_score=0).poses)

        return self.kept(f"pose-{recipe}-{trees}-{seed}", measure)

    def box_ap(self, recipe: str | None, count: int, seed: int) -> float:
        def measure() -> Result:
            detector = train_detector(
                self.with_synthetic(recipe, count, seed)[0], self.backgrounds, seed=seed
            )
            nowhere = np.full((len(self.real.skeleton), 2), np.nan)
            return self.score(
                lambda photo: [
                    Pose(nowhere, score=one.likelihood, box=one.box) for one in detector.detect(photo)
                ],
                "--people",
            )

        return self.kept(f"detector-{recipe}-{count}-{seed}", measure)["box_ap"]

    def joint_model(self, recipe: str | None, count: int, seed: int) -> Result:
        """Detector and pose model together, as `predict --people` runs them, with doubtful people kept."""

        def measure() -> Result:
            label_sets, out = self.with_synthetic(recipe, count, seed)[0], self.work / "everyone.json"
            options = {"base": "none", "trees": TREES, "views": VIEWS, "detector": True}
            model = posecore.train(label_sets, "quick", seed=seed, backgrounds=self.backgrounds, **options)
            posecore.predict(self.data / "parse/test.json", model, out=out, people=True, min_score=0.02)
            return self.score_file(out) | self.score_file(out, "--people")

        return self.kept(f"joint-{recipe}-{count}-{seed}", measure)


def cutouts(bench: Bench) -> Iterator[Row]:
    """Automatic cut-outs: mean intersection over union. A person who can't be fitted counts as 0."""

    def measure(file: str) -> Result:
        labels, masks = posecore.read_labels(bench.data / file), (bench.data / file).with_name("masks")

        def overlaps(photo: LabelledPhoto) -> list[float]:
            truth = np.asarray(Image.open(masks / f"{photo.path.stem}.png")) > 0
            with suppress(posecore.PoseError):
                fit, pixels = fit_body(photo.poses[0], labels.skeleton), posecore.load_photo(photo.path)
                found = fit.figure.silhouette(truth.shape[::-1]) > 0, cut_out(pixels, fit)
                return [(mask & truth).sum() / (mask | truth).sum() for mask in found]
            return [0, 0]

        body, cut = np.transpose(parallel_map(overlaps, labels.photos))
        return {"photos": len(cut), "unfitted": int((cut == 0).sum()), "body": body.mean(), "cut": cut.mean()}

    results = [
        bench.kept(f"cutouts-{part}", lambda part=part: measure(f"fashionista/{part}.json"))
        for part in ("train", "val")
    ]
    photos = [result["photos"] for result in results]
    yield "Fashionista's photos", "Not fitted", "The projected body", "The cut-out"
    means = (np.average([result[key] for result in results], weights=photos) for key in ("body", "cut"))
    yield sum(photos), sum(result["unfitted"] for result in results), *(f"{value:.3f}" for value in means)


def speed(bench: Bench) -> Iterator[Row]:
    """Median milliseconds on 12 people, without decoding or encoding."""

    def measure(file: str) -> Result:
        labels, rng, times = posecore.read_labels(bench.data / file), np.random.default_rng(0), []
        for photo in labels.photos[:13]:
            pixels, marks = posecore.load_photo(photo.path), [time.process_time()]
            subject = prepare(pixels, photo.poses, 0, labels.skeleton)
            subject.sample(rng, Sampling(animate=True), swing=True, recolour=True)
            for more in (False, True):
                marks.append(time.process_time())
                for _ in range(10):
                    subject.sample(rng, Sampling(animate=True), swing=more, recolour=more)
            times.append(1000 * np.diff([*marks, time.process_time()]) / (1, 10, 10))
        return dict(zip(("once", "sample", "varied"), np.median(times[1:], axis=0).tolist(), strict=True))

    yield "Photos", "Preparation", "A sample", "Swung and recoloured too"
    for name in ("parse", "fashionista"):
        result = bench.kept(f"speed-{name}", lambda name=name: measure(f"{name}/train.json"))
        yield name.capitalize(), *(f"{value:.1f}" for value in result.values())


def table_3(bench: Bench) -> Iterator[Row]:
    """Table 3: strict PCP on Parse's test photos, quick preset, no base. The mean of the seeds."""
    parts = (part.replace("_", " ").capitalize() for part in PARTS_OF_PCP)
    yield "Trained on", "Trees", "Paper", "Ours", "By seed", *parts, "PCK@0.1", "Synthesis, s", "Training, s"

    def row(title: str, published: object, recipe: str | None, trees: int = bench.trees) -> Row:
        results = [bench.pose(recipe, seed, trees) for seed in bench.seeds]
        keys = ("pcp", *(f"pcp_{part}" for part in PARTS_OF_PCP), "pck@0.1", "synthesis", "training")
        total, *rest = (f"{mean(result[key] for result in results):.1f}" for key in keys)
        return title, trees, published, total, ", ".join(str(result["pcp"]) for result in results), *rest

    yield row("100 real", 59.6, None)
    yield row("+ 1,200 reshaped", 61.9, "R")
    yield row("+ 1,200 with every change", "", "all")
    yield row("100 real, for as long as synthesis and training take", "", None, bench.trees + MORE_TREES)


def table_1(bench: Bench) -> Iterator[Row]:
    """Table 1: the detector's box AP on Parse's test photos. All rows learn from 200 photos of nobody."""
    yield "Trained on", "Paper", "Ours", "By seed"
    for title, published, recipe, count, seeds in (
        ("100 real", 76.1, None, 0, bench.seeds),
        ("+ 900 animated and reshaped", 88.6, "AR", 900, bench.seeds),
        ("+ 400 reshaped", 83.9, "R", 400, [0]),
        ("+ 400 animated and reshaped", 87.2, "AR", 400, [0]),
        ("+ 1,900 animated and reshaped", 88.1, "AR", 1900, [0]),
        ("+ 1,200 with every change", "", "all", 1200, bench.seeds),
    ):
        scores = [bench.box_ap(recipe, count, seed) for seed in seeds]
        yield title, published, f"{mean(scores):.1f}", ", ".join(map(str, scores))


def joint(bench: Bench) -> Iterator[Row]:
    """Table 3's last row: the joint model, scale unknown. The PCP is that of each photo's surest person."""
    yield "Trained on", "Paper's PCP", "Our PCP", "Box AP", "By seed"
    for title, published, recipe, count in (
        ("100 real", "", None, 0),
        ("+ 900 animated and reshaped", 63.1, "AR", 900),
    ):
        results = [bench.joint_model(recipe, count, seed) for seed in bench.seeds]
        means = (f"{mean(result[key] for result in results):.1f}" for key in ("pcp", "box_ap"))
        yield title, published, *means, ", ".join(str(result["box_ap"]) for result in results)


PARTS = {part.__name__.replace("_", ""): part for part in (cutouts, speed, table_3, joint, table_1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks/synthesis"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trees", type=int, default=TREES, help="to a layer, in Table 3")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    bench = Bench(args.data.resolve(), args.work.resolve(), range(args.seeds), args.trees)
    for name in args.parts:
        print_table(PARTS[name].__doc__, PARTS[name](bench))


if __name__ == "__main__":
    main()
