"""Time the label store and each format on a large folder: python benchmarks/labels.py [PHOTOS]"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from posecore.data.formats import FORMATS, read_labels, write_labels
from posecore.data.importing import plan_import
from posecore.data.labels import LabelledPhoto, LabelSet
from posecore.data.opening import open_labels
from posecore.data.pose import Pose
from posecore.data.skeleton import load_skeleton
from posecore.data.store import Edit

EDITS = 100


@contextmanager
def timed(what: str, repeats: int = 1) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"| {what} | {(time.perf_counter() - start) * 1000 / repeats:,.0f} |", flush=True)


def make_labels(folder: Path, count: int) -> LabelSet:
    random, skeleton = np.random.default_rng(0), load_skeleton()
    folder.mkdir()
    Image.new("RGB", (400, 600), "grey").save(folder / "0.jpg")
    jpeg, photos = (folder / "0.jpg").read_bytes(), []
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(jpeg + str(number).encode())
        photos.append(LabelledPhoto(folder / f"{number}.jpg", [Pose(random.uniform(0, 400, (13, 2)))]))
    return LabelSet(skeleton, photos)


def main(root: Path, count: int) -> None:
    os.environ["XDG_DATA_HOME"] = str(root / "settings")
    labels = make_labels(folder := root / "photos", count)
    print(f"| {count:,} photos | ms |\n|---|---|")
    for name, form in FORMATS.items():
        with timed(f"Write {form.title}"):
            write_labels(labels, root / name, name)
        with timed(f"Read {form.title}"):
            read_labels(root / name)
    with timed("Open the folder, unlabelled"):
        store = open_labels(folder).store
    with store:
        with timed("Import a label for each photo"):
            store.apply(plan_import(store, labels).edit())
        with timed("Commit one edit", EDITS):
            for name in store.names[:EDITS]:
                store.apply(Edit({name: replace(store.get(name), split="test")}))
    with timed("Open the folder, all labelled"):
        store = open_labels(folder).store
    with store, timed("Decode every label"):
        store.labels()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), int(sys.argv[1]) if len(sys.argv) > 1 else 50_000)
