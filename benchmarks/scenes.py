"""Cluttered scenes, pasted together from the photos that settings are chosen on.

python benchmarks/scenes.py DATA FOLDER
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

import posecore
from posecore.data.formats import write_labels
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.pose import Pose, bounding_box, match_joints, upper_body
from posecore.detect.boxes import box_of, corners_of, overlaps
from posecore.estimation.overlay import save_picture

SKELETON = posecore.load_skeleton("lsp")
SIZE = (640, 480)
SCENES = 100


def held_out_people(data: Path) -> list[tuple[Path, np.ndarray]]:
    people = []
    for name, count in (("lsp", 200), ("fashionista", 56), ("parse", 25)):
        labels = posecore.read_labels(data / name / "train.json")
        people += [
            (photo.path, match_joints(photo.poses[0].points, labels.skeleton, SKELETON))
            for photo in labels.photos[-count:]
        ]
    return [(path, points) for path, points in people if upper_body(points, SKELETON) > 0]


def cover_of(points: np.ndarray, width: float) -> np.ndarray:
    """From 0 to 1 over the scene: a soft band along the limbs."""
    cover = np.zeros(SIZE[::-1], np.float32)
    for ends in points[np.array(SKELETON.edges)]:
        if not np.isnan(ends).any():
            cv2.line(cover, *ends.astype(int).tolist(), 1.0, int(width))
    return cv2.blur(cover, (int(width / 4) + 1,) * 2)


def paste_scene(scene: np.ndarray, people: list, rng: np.random.Generator) -> tuple[np.ndarray, list[Pose]]:
    """Each person brings their own surroundings, and those in front hide those behind."""
    surroundings, bodies, poses = scene.astype(np.float32), [], []
    boxes, usual = np.empty((0, 2, 2)), np.exp(rng.uniform(np.log(130), np.log(420)))
    for path, points in people:
        photo, box = posecore.load_photo(path), bounding_box(Pose(points), SKELETON)
        zoom = np.clip(usual * np.exp(rng.normal(0, 0.3)), 105, 560) / max(box[2:])
        for _ in range(30):
            beside = boxes[-1].mean(axis=0) + rng.normal(0, (0.3, 0.1)) * usual if len(boxes) else None
            centre = beside if beside is not None and rng.random() < 0.5 else rng.random(2) * SIZE
            shift = centre - corners_of(box).mean(axis=0) * zoom
            whole = corners_of(box) * zoom + shift
            seen = whole.clip(0, SIZE)
            hides = max(
                overlaps(boxes, seen[None])[1].max(initial=0), overlaps(seen[None], boxes)[1].max(initial=0)
            )
            if overlaps(whole[None], seen[None])[1][0, 0] > 0.7 and hides < 0.5:
                break
        else:
            continue
        placed, affine = points * zoom + shift, np.column_stack([np.eye(2) * zoom, shift])
        smooth = cv2.GaussianBlur(photo, (0, 0), 0.4 / zoom) if zoom < 0.7 else photo
        pixels = cv2.warpAffine(smooth, affine, SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        inside = cv2.warpAffine(np.ones(photo.shape[:2], np.float32), affine, SIZE)
        unit = zoom * max(box[2:]) / 3.6
        surroundings += (cover_of(placed, 1.3 * unit) * cv2.blur(inside, (9, 9)))[..., None] * (
            pixels - surroundings
        )
        bodies.append((pixels, (cover_of(placed, 0.6 * unit) * inside)[..., None]))
        is_in_view = ((placed >= 0) & (placed < SIZE)).all(axis=1, keepdims=True)
        poses.append(Pose(np.where(is_in_view, placed, np.nan), box=box_of(seen)))
        boxes = np.concatenate([boxes, seen[None]])
    for pixels, cover in bodies:
        surroundings += cover * (pixels - surroundings)
    # Snapshots are duller than sports photos, and some are grey.
    grey = surroundings.mean(axis=2, keepdims=True)
    dull = (grey + (surroundings - grey) * rng.choice((0, 0.6, 0.8, 1, 1, 1))) * rng.uniform(0.6, 1)
    return dull.clip(0, 255).astype(np.uint8), poses


def write_scenes(data: Path, folder: Path) -> Path:
    rng, people = np.random.default_rng(0), held_out_people(data)
    backgrounds = posecore.find_photos(data / "backgrounds")[150:200]
    groups = np.array_split(rng.permutation(len(people)), np.sort(rng.choice(len(people), SCENES - 1, False)))
    labels = LabelSet(SKELETON, [])
    for number, group in enumerate(groups):
        scene = cv2.resize(posecore.load_photo(backgrounds[number % 50]), SIZE, interpolation=cv2.INTER_AREA)
        pixels, poses = paste_scene(scene[:, :: 1 if number < 50 else -1], [people[i] for i in group], rng)
        labels.photos.append(LabelledPhoto(folder / f"{number:03}.jpg", poses, size=SIZE))
        save_picture(pixels, labels.photos[-1].path)
    write_labels(labels, folder / "labels.json", "coco")
    return folder / "labels.json"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    write_scenes(**vars(parser.parse_args()))
