"""Finding photos and decoding them as other programs display them."""

import hashlib
import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from ..errors import PoseError, needs_extra
from .colours import apply_profile, to_rgb
from .files import is_file, naming_errors

HEIC_SUFFIXES = (".heic", ".heif")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", *HEIC_SUFFIXES)
OVERLAY_SUFFIX = ".overlay.jpg"
MAX_PIXELS = 250_000_000
"""Above the 200 megapixels of the largest phone cameras."""

_BAND = 64
_DECODERS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN")
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""OpenCV's flip code for each EXIF orientation. It follows the transposition of those on their side."""
_ON_ITS_SIDE = (5, 6, 7, 8)
_DIGITS = re.compile(r"[0-9]+")

# Pillow warns above its limit and refuses above twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def load_photo(
    path: Path | str, max_side: int | None = None, content: bytes | None = None
) -> NDArray[np.uint8]:
    """Return (height, width, 3) sRGB as displayed: turned upright, transparency on white.

    With `max_side`, a larger photo is shrunk to fit, which for a JPEG saves most of the decoding.
    With `content`, the file's bytes, `path` only names it in errors.
    """
    with _opened(Path(path), content) as image:
        if max_side and max(image.size) > max_side:
            shrink = max(image.size) / max_side
            image.draft(None, (max(1, int(image.width / shrink)), max(1, int(image.height / shrink))))
        orientation = _orientation(image)
        if not max_side and image.format in ("JPEG", "MPO") and image.mode == "RGB":
            pixels = _decode_in_place(image)
        else:
            image.load()
            with closing(to_rgb(image)) as rgb:
                if max_side:
                    rgb.thumbnail((max_side, max_side), Image.Resampling.BILINEAR)
                pixels = _to_array(rgb)
    return _upright(pixels, orientation)


def photo_size(path: Path | str) -> tuple[int, int]:
    """Return (width, height) as displayed, from the file's header."""
    with _opened(Path(path)) as image:
        on_its_side = _orientation(image) in _ON_ITS_SIDE
        return (image.height, image.width) if on_its_side else image.size


def is_plain_jpeg(path: Path) -> bool:
    """Whether even a program that ignores EXIF decodes this file to what `load_photo` gives."""
    with _opened(path) as image:
        return (
            image.format == "JPEG" and image.mode in ("RGB", "L") and _orientation(image) not in range(2, 9)
        )


def is_photo(name: str) -> bool:
    return name.lower().endswith(PHOTO_SUFFIXES)


def is_overlay(name: str) -> bool:
    """A picture with a pose drawn on it, in whichever format it was saved."""
    return name.lower().rpartition(".")[0].endswith(OVERLAY_SUFFIX.removesuffix(".jpg"))


def find_photos(folder: Path | str) -> list[Path]:
    """The photos in a folder and its subfolders, in natural order. Overlays are passed over."""
    root = Path(folder)
    return [root / name for name in photo_names(root)]


def find_backgrounds(folder: Path | str) -> list[Path]:
    if not (photos := find_photos(folder)):
        raise PoseError(f"{folder}: no photos found")
    return photos


def photo_names(folder: Path, subfolders: bool = True) -> list[str]:
    """`find_photos` as relative paths with forward slashes, which are much cheaper to make."""
    names = (name for name in visible_files(folder, subfolders) if is_photo(name) and not is_overlay(name))
    return sorted(names, key=natural_key)


def visible_files(folder: Path, subfolders: bool = True) -> list[str]:
    """Relative paths of all files that are not hidden, in no order. A linked folder is entered once."""
    names: list[str] = []
    root = folder.resolve()
    queue, seen = [""], {root}
    for prefix in queue:
        try:
            with os.scandir(folder / prefix) as listing:
                entries = [entry for entry in listing if entry.name[0] != "."]
        except OSError as error:
            if prefix:
                continue
            raise PoseError(f"{folder}: {error.strerror}") from error
        folders = []
        for entry in entries:
            with suppress(OSError):
                if entry.is_file():
                    names.append(prefix + entry.name)
                elif subfolders and entry.is_dir() and entry.name not in _SYSTEM_FOLDERS:
                    folders.append(entry)
        for entry in sorted(folders, key=lambda entry: (entry.is_symlink(), entry.name)):
            real = Path(entry.path).resolve()
            if real not in seen and not root.is_relative_to(real):
                seen.add(real)
                queue.append(f"{prefix}{entry.name}/")
    return names


def natural_key(name: str) -> str:
    """Sorts `img2` before `IMG10`, and keeps a folder's files together."""
    padded = _DIGITS.sub(lambda digits: digits[0].zfill(20), name.casefold())
    return padded.replace("/", "\1") + "\0" + name


def content_hash(path: Path | str, content: bytes | None = None) -> str:
    """The SHA-256 of the file's bytes, which the caller may have read already."""
    if content is not None:
        return hashlib.sha256(content).hexdigest()
    with naming_errors(Path(path)), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _heic_decoder() -> tuple[str, ...]:
    try:
        import pillow_heif
    except ImportError:
        return ()
    pillow_heif.register_heif_opener()
    return ("HEIF",)


def _open(file: Path | io.BytesIO) -> Image.Image:
    try:
        return Image.open(file, formats=_DECODERS)
    except UnidentifiedImageError:
        if _heic_decoder():
            return Image.open(file, formats=_heic_decoder())
        raise


@contextmanager
def _opened(path: Path, content: bytes | None = None) -> Iterator[Image.Image]:
    if content is None and not is_file(path) and os.path.exists(path):  # noqa: PTH110
        raise PoseError(f"{path}: not a regular file")  # Opening a pipe would wait for ever.
    try:
        with _open(path if content is None else io.BytesIO(content)) as image:
            yield image
    except Image.DecompressionBombError as error:
        raise PoseError(f"{path}: larger than the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise PoseError(f"{path}: not enough memory to decode it") from error
    except UnidentifiedImageError as error:
        if path.suffix.lower() in HEIC_SUFFIXES and not _heic_decoder():
            raise PoseError(needs_extra(f"{path}: a HEIC photo", "heic")) from error
        raise PoseError(f"{path}: not a JPEG, PNG, WebP, TIFF, BMP or HEIC photo") from error
    except Exception as error:  # Decoders raise a dozen kinds of error on a broken file.
        cause = getattr(error, "strerror", None) or f"the photo is damaged ({' '.join(str(error).split())})"
        raise PoseError(f"{path}: {cause}") from error


def _orientation(image: Image.Image) -> int:
    # Pillow turns a TIFF by itself, and would decode a whole PNG in search of EXIF after its pixels.
    with suppress(Exception):  # Damaged metadata is no reason to refuse the pixels.
        if image.format != "TIFF" and (image.format != "PNG" or "exif" in image.info):
            return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def _decode_in_place(image: Image.Image) -> NDArray[np.uint8]:
    """Have Pillow decode an RGB JPEG into our own memory, so that a large photo is never held twice."""
    width, height = image.size
    memory = np.empty(height * width * 4, np.uint8)  # Pillow pads each pixel to four bytes.
    padded = Image.frombuffer("RGBX", image.size, memory, "raw", "RGBX", 0, 1)
    image.im, padded.info = padded.im, image.info
    image.load()
    apply_profile(padded)
    image.close()
    for top in range(0, height, _BAND):
        start, end = top * width, min(top + _BAND, height) * width
        band = cv2.cvtColor(memory[4 * start : 4 * end].reshape(-1, width, 4), cv2.COLOR_RGBA2RGB)
        memory[3 * start : 3 * end] = band.ravel()
    memory.resize(height * width * 3, refcheck=False)
    return memory.reshape(height, width, 3)


def _upright(pixels: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    if orientation in _ON_ITS_SIDE:
        pixels = np.asarray(cv2.transpose(pixels), np.uint8)
    if orientation in _FLIPS:
        cv2.flip(pixels, _FLIPS[orientation], pixels)
    return pixels


def _to_array(rgb: Image.Image) -> NDArray[np.uint8]:
    """Band by band: converting the whole image at once holds two further copies of it."""
    pixels = np.empty((rgb.height, rgb.width, 3), np.uint8)
    for top in range(0, rgb.height, _BAND):
        pixels[top : top + _BAND] = np.asarray(rgb.crop((0, top, rgb.width, min(top + _BAND, rgb.height))))
    return pixels
