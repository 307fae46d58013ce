"""Fit assets/skin.npy to the skin masks of the street photos: python scripts/fit_skin.py DATA"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from posecore.data.photos import load_photo
from posecore.features.skin import fit_skin_table

SKIN = 255


def main(street: Path) -> None:
    examples = (
        (load_photo(street / "images" / f"{mask.stem}.jpg"), np.asarray(Image.open(mask)) == SKIN)
        for mask in sorted((street / "masks").glob("*.png"))
    )
    np.save(Path(__file__).parent.parent / "assets/skin.npy", fit_skin_table(examples))


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "street")
