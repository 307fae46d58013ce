"""Build assets/bundled.posemodel: python scripts/build_model.py DATA [--out FILE] [--hold-out]

assets/MODEL_CARD.md describes the sets. --hold-out leaves out the photos that settings are chosen on.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import posecore
from posecore.data.labels import LabelSet
from posecore.settings import PRESETS

BUNDLED = Path(__file__).parent.parent / "assets/bundled.posemodel"
SETTINGS = replace(PRESETS["best"], rare_poses=0.7, empty_views=0.15, cut_views=0.35, spoilt_views=0.25)


def on_new_backgrounds(street: LabelSet, masks: Path, backgrounds: list[Path], folder: Path) -> LabelSet:
    """The people who have a mask, pasted onto other scenes: their own are all blurred pavements."""
    rng = np.random.default_rng(0)
    pasted = []
    for photo in street.photos:
        if photo.poses and (mask := masks / f"{photo.path.stem}.png").exists():
            person = posecore.load_photo(photo.path)
            scene = posecore.load_photo(backgrounds[rng.integers(len(backgrounds))])
            height, width = person.shape[:2]
            zoom = max(height / scene.shape[0], width / scene.shape[1])
            scene = np.asarray(cv2.resize(scene, None, fx=zoom, fy=zoom))
            left = rng.integers(scene.shape[1] - width + 1)
            cover = cv2.GaussianBlur((np.asarray(Image.open(mask)) > 0).astype(np.float32), (3, 3), 0)[
                ..., None
            ]
            mixed = cover * person + (1 - cover) * scene[:height, left : left + width]
            pasted.append(replace(photo, path=folder / photo.path.name))
            Image.fromarray(mixed.astype(np.uint8)).save(pasted[-1].path, quality=95)
    return LabelSet(street.skeleton, pasted)


def main(data: Path, out: Path, hold_out: bool) -> None:
    names = ("street/model_labelled.json", "lsp/train_with_nose.json", "parse/train.json", "lspet")
    street, lsp, parse, extended = (posecore.read_labels(data / name) for name in names)
    backgrounds = posecore.find_photos(data / "backgrounds")[: 150 if hold_out else 200]
    if hold_out:
        lsp.photos, parse.photos = lsp.photos[:800], parse.photos[:75]
    with tempfile.TemporaryDirectory() as folder:
        pasted = on_new_backgrounds(street, data / "street/masks", backgrounds, Path(folder))
        model = posecore.train(
            [street, pasted, lsp, parse, extended],
            SETTINGS,
            posecore.load_skeleton("fashionpose"),
            backgrounds=backgrounds,
            base="none",
            detector=True,
            progress=lambda stage, done, total: print(f"{stage}: {done}/{total}", end="\r", flush=True),
        )
    posecore.save_model(model, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=BUNDLED)
    parser.add_argument("--hold-out", action="store_true")
    main(**vars(parser.parse_args()))
