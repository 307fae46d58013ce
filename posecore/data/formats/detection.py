"""Telling which format a file is, and which labels a folder means."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...errors import PoseError
from ..files import is_file
from ..photos import is_photo, natural_key, visible_files
from ..store import existing_store
from . import coco
from .registry import FORMATS, LABEL_SUFFIXES
from .yolo_layout import POSE_LINE

STORE = "store"
POSE_SUFFIX = ".pose.json"
"""One photo's people, saved from the window. Such a file never stands for its folder."""
EXPORT_MARK = ".export"
"""Before the suffix, in the name that the window offers for an export."""
_HEAD_BYTES = 1 << 16
_MOST_SNIFFED = 20
_SIGNS = {
    STORE: rb"\ASQLite format 3",
    "lsp": rb"\AMATLAB",
    "cvat": rb"\A\s*<(?s:.*?)\bannotations\b",
    "labelme": rb'\A\s*\{(?s:.*?)"(shapes|imagePath|imageData)"\s*:',
    "coco": rb'\A\s*\{(?s:.*?)"(images|annotations|categories|licenses)"\s*:',
    "deeplabcut": rb'(?im)(^|[,;\t|])[ "]{0,9}(bodyparts|coords|scorer)[ "]{0,9}($|[,;\t|])',
    "yolo": rb"(?m)^\W?kpt_shape\b|\A" + POSE_LINE,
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


def label_sources(folder: Path, subfolders: bool = True) -> list[Path]:
    """The label files that a folder may mean, or the folder itself for formats with a file a photo.

    Files of estimates and the window's exports count only where there is nothing else.
    """
    names = visible_files(folder, subfolders=False)
    for usual in ("joints.mat", "labels.mat", "jointsoc.mat"):
        if found := [folder / name for name in names if name.lower() == usual]:
            return found[:1]
    formats = {folder / name: sniff(folder / name) for name in _candidates(names)}
    if {"labelme", "yolo"} & set(formats.values()):
        return [folder]
    files = [file for file, name in formats.items() if name not in (None, STORE)]
    if labels := _foremost(files):
        return labels
    return [folder] if subfolders and _folder_format(folder) else files


def sources_near(folder: Path) -> list[Path]:
    """The label files for a folder's photos: its own, and for `images` those of the data set above it.

    The folder may be a whole home, so its subfolders are not searched.
    """
    sources = label_sources(folder, subfolders=False)
    if folder.name == "images":
        with suppress(PoseError, OSError):
            sources += label_sources(folder.parent, subfolders=(folder.parent / "labels").is_dir())
    return _foremost(sources) or sources


def sources_below(folder: Path) -> list[Path]:
    """Label files in the subfolders, where COCO, CVAT and DeepLabCut keep theirs."""
    files = (folder / name for name in _candidates(visible_files(folder)))
    return [file for file in files if sniff(file)]


def _foremost(files: list[Path]) -> list[Path]:
    return [file for file in files if not (file.stem.endswith(EXPORT_MARK) or _lacks_labels(file))]


def _lacks_labels(file: Path) -> bool:
    if (name := sniff(file)) == "deeplabcut":
        return re.search(rb"(?im)^.{0,99}\bcoords\b.*\blikelihood\b", _head(file)) is not None
    return name == "coco" and coco.lacks_labels(file)


def _candidates(files: list[str]) -> list[str]:
    """The files worth a look. The photos' own captions and sidecars must not crowd out the rest."""
    stems = {stem for name in files if is_photo(name) for stem in (name, name.rpartition(".")[0])}
    own: list[str] = []
    others: list[str] = []
    for name in sorted(_label_names(files), key=natural_key):
        (own if {name.rpartition(".")[0], name.rsplit(".", 2)[0]} & stems else others).append(name)
    return others[:_MOST_SNIFFED] + own[:_MOST_SNIFFED]


def _label_names(names: list[str]) -> list[str]:
    return [
        name
        for name in names
        if name.lower().endswith(LABEL_SUFFIXES) and not name.lower().endswith(POSE_SUFFIX)
    ]


def _folder_format(folder: Path) -> str | None:
    """labelme or YOLO, if the folder or its subfolders hold their files."""
    names = _label_names(visible_files(folder))
    for name, suffixes in (("labelme", (".json",)), ("yolo", (".yaml", ".yml")), ("yolo", (".txt",))):
        files = (folder / file for file in names if file.lower().endswith(suffixes))
        if name in map(sniff, islice(files, _MOST_SNIFFED)):
            return name
    return None


def sniff(path: Path) -> str | None:
    """The format that the file's beginning shows, if any."""
    head = _head(path)
    return next((name for name, sign in _SIGNS.items() if re.search(sign, head)), None)


def is_own_export(path: Path, to: str) -> bool:
    """Whether the file begins as this program's exports in that format do."""
    return (signature := FORMATS[to].signature) is not None and re.search(signature, _head(path)) is not None


def _head(path: Path) -> bytes:
    if not is_file(path):  # Opening a pipe would wait for ever.
        return b""
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    except OSError:
        return b""
