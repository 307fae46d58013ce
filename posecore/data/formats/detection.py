"""Telling which format a file is, and which labels a folder means."""

import re
from itertools import islice
from pathlib import Path

from ...errors import PoseError
from ..files import is_file
from ..photos import natural_key, visible_files
from ..store import existing_store
from .registry import LABEL_SUFFIXES

STORE = "store"
_HEAD_BYTES = 1 << 16
_MOST_SNIFFED = 20
_SIGNS = {
    STORE: rb"\ASQLite format 3",
    "lsp": rb"\AMATLAB",
    "cvat": rb"\A\s*<(?s:.*?)\bannotations\b",
    "labelme": rb'\A\s*\{(?s:.*?)"(shapes|imagePath|imageData)"\s*:',
    "coco": rb'\A\s*\{(?s:.*?)"(images|annotations|categories|licenses)"\s*:',
    "deeplabcut": rb'(?im)(^|[,;\t|])[ "]{0,9}(bodyparts|coords|scorer)[ "]{0,9}($|[,;\t|])',
    "yolo": rb"(?m)^\W?kpt_shape\b|\A\s*\d+(\.0*)?([ \t,]+[-+]?[\d.][-+\d.e]*){6}",
    "fashionpose": rb"\.[A-Za-z]\w{1,4}[\"']?([ \t,;]+-?\d[\d.]*){8}",
}
_BY_SUFFIX = {".json": "coco", ".xml": "cvat", ".csv": "deeplabcut", ".tsv": "deeplabcut", ".mat": "lsp"}
_BY_SUFFIX |= {".yaml": "yolo", ".yml": "yolo", ".txt": "fashionpose", ".sqlite": STORE}


def format_of(path: Path) -> str:
    """By content; failing that by suffix, so that the format's reader can say what is wrong."""
    if path.is_dir():
        return _folder_format(path) or "yolo"
    if name := sniff(path) or _BY_SUFFIX.get(path.suffix.lower()):
        return name
    raise PoseError(f"{path}: not a label file (COCO, FashionPose, LSP, YOLO, CVAT, labelme or DeepLabCut)")


def store_for(folder: Path) -> Path | None:
    """A data set's store lies with its photos, which may be in `images`."""
    return existing_store(folder) or existing_store(folder / "images")


def label_sources(folder: Path) -> list[Path]:
    """The label files that a folder may mean, or the folder itself for formats with a file a photo."""
    names = [
        name for name in visible_files(folder, subfolders=False) if name.lower().endswith(LABEL_SUFFIXES)
    ]
    for usual in ("joints.mat", "labels.mat", "jointsoc.mat"):
        if found := [folder / name for name in names if name.lower() == usual]:
            return found[:1]
    formats = {folder / name: sniff(folder / name) for name in sorted(names, key=natural_key)[:_MOST_SNIFFED]}
    if {"labelme", "yolo"} & set(formats.values()):
        return [folder]
    if files := [file for file, name in formats.items() if name not in (None, STORE)]:
        return files
    return [folder] if _folder_format(folder) else []


def _folder_format(folder: Path) -> str | None:
    """labelme or YOLO, if the folder or its subfolders hold their files."""
    names = visible_files(folder)
    for name, suffixes in (("labelme", (".json",)), ("yolo", (".yaml", ".yml")), ("yolo", (".txt",))):
        files = (folder / file for file in names if file.lower().endswith(suffixes))
        if name in map(sniff, islice(files, _MOST_SNIFFED)):
            return name
    return None


def sniff(path: Path) -> str | None:
    """The format that the file's beginning shows, if any."""
    if not is_file(path):  # Opening a pipe would wait for ever.
        return None
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    except OSError:
        return None
    return next((name for name, sign in _SIGNS.items() if re.search(sign, head)), None)
