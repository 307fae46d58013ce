"""Accuracy, training time, memory and time a photo, beside the peers in one run.

python benchmarks/engine.py DATA [PART ...] [--work DIR] [--torch-python PYTHON]

The scorer and the peers are the scripts in DATA/../tools. Each part's result is kept in --work, so
an interrupted run goes on where it stopped; delete a result to measure it again.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import cv2
import numpy as np
from PIL import Image
from scaffold import kept, unpacked_thunder

import posecore
from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Points, Pose, match_joints, rescaled, upper_body
from posecore.data.sides import facing_camera
from posecore.settings import PRESETS

LSP_UPPER_BODY = 43
Result = dict[str, Any]
Change = Callable[[np.ndarray, Points], tuple[np.ndarray, Points]]


@dataclass
class Bench:
    data: Path
    work: Path
    torch_python: str | None

    def tool(self, script: str, *words: object, python: str = sys.executable) -> str:
        command = [python, self.data.parent / "tools" / script, *words]
        return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout

    def score(self, truth: Path, predictions: Path) -> Result:
        figures = json.loads(self.tool("score.py", truth, predictions))
        return {
            key: figures[key]
            for key in ("pcp", "pcp_limbs", "pck@0.1", "pck@0.2", "pck_nose@0.1")
            if figures[key]
        }

    def peer(self, script: str, truth: Path, *words: object, python: str = sys.executable) -> Result:
        out = self.work / "peer.json"
        printed = self.tool(script, *words, "--out", out, python=python)
        return self.score(truth, out) | {"ms": float(re.findall(r"([\d.]+) ms", printed)[-1])}

    def movenet(self, truth: Path, size: str = "thunder") -> Result:
        return self.peer("peer_movenet.py", truth, truth, "--size", size)

    def thunder(self) -> Path:
        return unpacked_thunder(self.data, self.work)

    def train(self, labels: Path, preset: str, name: str, base: object = "none") -> tuple[Path, Result]:
        """Through the command, so that start-up, reading and saving count."""
        out = self.work / f"{name}.posemodel"
        words = ["train", labels, "--out", out, "--preset", preset, "--base", str(base)]
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "posecore.cli", *words], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("posecore train failed")
        gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
        return out, {"training s": round(time.perf_counter() - start), "GB": round(gigabytes, 2)}

    def ours(self, model: Path | None, truth: Path, size: Callable[[Pose], float] | None = None) -> Result:
        """One photo at a time, warm, decoding left out, with the product's own threshold for a person."""
        estimator, labels = posecore.Estimator(posecore.load_model(model)), posecore.read_labels(truth)
        estimator.estimate(posecore.load_photo(labels.photos[0].path))
        found, seconds = [], []
        for photo in labels.photos:
            pixels, known = posecore.load_photo(photo.path), size(photo.poses[0]) if size else None
            start = time.perf_counter()
            poses = estimator.estimate(pixels, known).poses
            seconds.append(time.perf_counter() - start)
            found.append(LabelledPhoto(photo.path, poses))
        out = self.work / "ours.json"
        write_labels(LabelSet(estimator.model.skeleton, found), out, "coco")
        times = {"ms": round(1000 * median(seconds), 2), "mean ms": round(1000 * mean(seconds), 2)}
        return self.score(truth, out) | times | {"nobody found": sum(not photo.poses for photo in found)}

    def changed(self, source: Path, name: str, changes: list[Change]) -> Path:
        """A copy of a one-person set, with each change applied to each photo."""
        labels, folder, photos = posecore.read_labels(source), self.work / name, []
        folder.mkdir(exist_ok=True)
        for photo in labels.photos:
            for change in changes:
                pixels, points = change(posecore.load_photo(photo.path), photo.poses[0].points)
                photos.append(LabelledPhoto(folder / f"{len(photos)}.jpg", [Pose(points)]))
                Image.fromarray(pixels).save(photos[-1].path, quality=95)
        write_labels(replace(labels, photos=photos), folder / "labels.json", "coco")
        return folder / "labels.json"


def zoomed(zoom: float, photo: np.ndarray, points: Points) -> tuple[np.ndarray, Points]:
    return cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), rescaled(points, zoom)


def off_centre(scene: np.ndarray, photo: np.ndarray, points: Points) -> tuple[np.ndarray, Points]:
    height, width = photo.shape[:2]
    frame, left = cv2.resize(scene, (2 * width, height)), 7 * width // 8
    frame[:, left : left + width] = photo
    return frame, points + np.array([left, 0])


def bundled(bench: Bench) -> Result:
    fashion, coco = bench.data / "fashionista/val.json", bench.data / "coco/people.json"
    empty = [posecore.load_photo(path) for path in posecore.find_photos(bench.data / "backgrounds")[-100:]]
    estimator = posecore.Estimator()
    return {
        "fashion": bench.ours(None, fashion),
        "fashion, MoveNet Thunder": bench.movenet(fashion),
        "half size": bench.ours(None, bench.changed(fashion, "half", [partial(zoomed, 0.5)])),
        "off centre": bench.ours(None, bench.changed(fashion, "wide", [partial(off_centre, empty[0])])),
        "coco": bench.ours(None, coco),
        "coco, MoveNet Thunder": bench.movenet(coco),
        "people in 100 backgrounds": sum(bool(estimator.estimate(photo).poses) for photo in empty),
    }


def lsp(preset: str, bench: Bench) -> Result:
    test = bench.data / "lsp/test.json"
    model, cost = bench.train(bench.data / "lsp/train.json", preset, f"lsp-{preset}")
    size = "lightning" if preset == "quick" else "thunder"
    return {
        preset: cost | bench.ours(model, test, lambda _: LSP_UPPER_BODY),
        f"MoveNet {size}": bench.movenet(test, size),
    }


def fashion(bench: Bench) -> Result:
    test = bench.data / "fashionista/val.json"
    model, cost = bench.train(bench.data / "fashionista/train.json", "best", "fashion-best")
    skeleton = posecore.read_labels(test).skeleton
    return {
        "scale unknown": cost | bench.ours(model, test),
        "scale from the label": bench.ours(model, test, lambda pose: upper_body(pose.points, skeleton)),
    }


def bases(bench: Bench) -> Result:
    test, thunder = bench.data / "fashionista/val.json", bench.thunder()
    rows = {
        "50 on bundled": ("train_50.json", "bundled"),
        "50 on Thunder": ("train_50.json", thunder),
        "356 on Thunder": ("train.json", thunder),
    }
    result = {"MoveNet Thunder": bench.movenet(test), "nothing trained": bench.ours(thunder, test)}
    for name, (labels, base) in rows.items():
        model, cost = bench.train(bench.data / "fashionista" / labels, "quick", name.replace(" ", "-"), base)
        result[name] = cost | bench.ours(model, test)
    return result


def lsp_on_movenet(bench: Bench) -> Result:
    test = bench.data / "lsp/test.json"
    model, cost = bench.train(bench.data / "lsp/train.json", "quick", "lsp-thunder", bench.thunder())
    return {"quick": cost | bench.ours(model, test), "MoveNet Thunder": bench.movenet(test)}


def cut(bench: Bench) -> Result:
    """PCK@0.2 of the joints in view, with and without the cut, and the joints beyond it that were placed."""
    labels, estimator = posecore.read_labels(bench.data / "fashionista/val.json"), posecore.Estimator()
    skeleton, find = estimator.model.skeleton, labels.skeleton.find
    thighs = [find(f"{side}_{joint}") for side in ("left", "right") for joint in ("hip", "knee")]
    is_limb = np.array(skeleton.joints) != "nose"

    def joints_in(pixels: np.ndarray) -> Points:
        poses = estimator.estimate(pixels).poses
        return poses[0].points if poses else np.full((len(skeleton), 2), np.nan)

    tallies: dict[str, dict[str, list[bool]]] = {"neck": defaultdict(list), "mid-thigh": defaultdict(list)}
    for photo in labels.photos:
        pixels, points = posecore.load_photo(photo.path), photo.poses[0].points
        truth = match_joints(facing_camera(points, labels.skeleton), labels.skeleton, skeleton)
        whole, near = joints_in(pixels), 0.2 * upper_body(points, labels.skeleton)
        rows = {
            "neck": (int(points[find("neck"), 1]), len(pixels)),
            "mid-thigh": (0, int(points[thighs, 1].mean())),
        }
        for name, (top, bottom) in rows.items():
            found = joints_in(pixels[top:bottom]) + np.array([0, top])
            in_view = (truth[:, 1] >= top - 0.5) & (truth[:, 1] < bottom - 0.5)
            # The set has no nose, which lies above the neck.
            beyond = np.where(is_limb, ~in_view & ~np.isnan(truth[:, 1]), name == "neck")
            for key, guess in (("uncut", whole), ("cut", found)):
                tallies[name][key] += list((np.linalg.norm(guess - truth, axis=1) <= near)[in_view & is_limb])
            tallies[name]["placed anyway"] += list(~np.isnan(found[beyond, 0]))
            at_the_edge = np.minimum(np.abs(truth[:, 1] - top), np.abs(truth[:, 1] - bottom)) < near / 2
            tallies[name]["placed, of those 0.1 beyond"] += list(~np.isnan(found[beyond & ~at_the_edge, 0]))
    return {
        name: {key: round(100 * float(np.mean(hits)), 1) for key, hits in tally.items()}
        for name, tally in tallies.items()
    }


def ten_thousand(bench: Bench) -> Result:
    changes: list[Change] = [partial(zoomed, zoom) for zoom in np.linspace(0.9, 1.35, 10)]
    labels = bench.changed(bench.data / "lsp/train.json", "ten-thousand", changes)
    return {"balanced": bench.train(labels, "balanced", "ten-thousand")[1]}


def finetuned(bench: Bench) -> Result:
    train, test = bench.data / "lsp/train.json", bench.data / "lsp/test.json"
    words = (train, test, "--rotation", 20, "--seconds", 60)
    return {"ResNet-18, 60 s": bench.peer("peer_finetune.py", test, *words, python=bench.torch_python)}


PARTS: dict[str, Callable[[Bench], Result]] = {
    "bundled": bundled,
    **{preset: partial(lsp, preset) for preset in PRESETS},
    "fashion": fashion,
    "bases": bases,
    "lsp-on-movenet": lsp_on_movenet,
    "cut": cut,
    "ten-thousand": ten_thousand,
    "finetuned": finetuned,
}


def main(parts: dict[str, Callable[[Bench], Result]], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"))
    parser.add_argument("--torch-python", help="a Python with torch, for the fine-tuned peer")
    args = parser.parse_args()
    if unknown := set(args.parts) - parts.keys():
        parser.error(f"no part is called {unknown.pop()}")
    args.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.data.resolve(), args.work.resolve(), args.torch_python)
    posecore.train(
        posecore.read_labels(bench.data / "parse/train.json"), "quick", trees=16, views=20, base="none"
    )  # Compiles.
    for part in args.parts:
        if part == "finetuned" and not bench.torch_python:
            continue
        for name, figures in kept(bench.work / f"{part}.result.json", partial(parts[part], bench)).items():
            print(f"{part} | {name} | {figures}", flush=True)


if __name__ == "__main__":
    main(PARTS, __doc__)
