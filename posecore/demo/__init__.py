"""Labelled figures that the program draws itself: something to try it on before you have photos."""

from importlib.resources import files
from pathlib import Path


def demo_folder() -> Path:
    """The demo set that ships: JPEGs and their labels.json. `posecore.demo.pictures` draws more."""
    return Path(str(files("posecore.assets"))) / "demo"
