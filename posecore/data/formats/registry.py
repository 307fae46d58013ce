"""The formats, and what each can hold."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto

from ..labels import LabelSet
from . import coco, cvat, deeplabcut, fashionpose, labelme, lsp, yolo
from .reading import Source
from .writing import Export

LABEL_SUFFIXES = (".json", ".mat", ".txt", ".yaml", ".yml", ".xml", ".csv", ".tsv", ".sqlite")


class Holds(Flag):
    JOINTS_ONLY = 0
    OCCLUSION = auto()
    BOXES = auto()
    SPLITS = auto()
    NOBODY = auto()
    SCORES = auto()
    CROWDS = auto()
    SYNTHETIC_MARKS = auto()


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str | None
    """None for a format that is a folder."""
    read: Callable[[Source], LabelSet]
    write: Callable[[Export], None]
    holds: Holds
    skeleton: str | None = None
    """The built-in skeleton that the format is tied to."""
    signature: bytes | None = None
    """For a format that is one file with room for a mark, a pattern that tells our exports from others."""


_MOST = Holds.OCCLUSION | Holds.BOXES | Holds.SPLITS | Holds.NOBODY
FORMATS = {
    "coco": Format(
        "COCO keypoints", ".json", coco.read, coco.write, ~Holds.JOINTS_ONLY, signature=coco.SIGNATURE
    ),
    "fashionpose": Format(
        "FashionPose", ".txt", fashionpose.read, fashionpose.write, Holds.BOXES, "fashionpose"
    ),
    "lsp": Format("LSP", None, lsp.read, lsp.write, Holds.OCCLUSION | Holds.SPLITS, "lsp"),
    "yolo": Format("YOLO pose", None, yolo.read, yolo.write, _MOST),
    "cvat": Format(
        "CVAT XML", ".xml", cvat.read, cvat.write, Holds.OCCLUSION | Holds.SPLITS, signature=cvat.SIGNATURE
    ),
    "labelme": Format("labelme", None, labelme.read, labelme.write, _MOST),
    "deeplabcut": Format(
        "DeepLabCut CSV",
        ".csv",
        deeplabcut.read,
        deeplabcut.write,
        Holds.JOINTS_ONLY,
        signature=deeplabcut.SIGNATURE,
    ),
}
