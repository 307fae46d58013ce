"""From a decoded photo of any mode and colour profile to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_PROFILED_MODES = {"RGB": "RGB", "RGBX": "RGBX", "RGBA": "RGBA", "CMYK": "RGB", "L": "RGB"}


def to_rgb(image: Image.Image) -> Image.Image:
    """Transparency becomes white. `image` may be changed."""
    image = apply_profile(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255.
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = 1 if image.mode == "F" and values.max() <= 1 else 65535
        if not image.mode.startswith("I;16") and 1 < values.max() <= 255:
            white = 255
        image = Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def apply_profile(image: Image.Image) -> Image.Image:
    """In place, where the mode stays the same."""
    profile = image.info.get("icc_profile")
    # A colour that stands for transparency would no longer match.
    if not isinstance(profile, bytes) or image.mode not in _PROFILED_MODES or "transparency" in image.info:
        return image
    if transform := _to_srgb(profile, image.mode):
        return transform.apply(image, image if _PROFILED_MODES[image.mode] == image.mode else None)
    return image


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if there is nothing to do. A damaged profile is no reason to refuse the pixels."""
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, _PROFILED_MODES[mode])
    except ImageCms.PyCMSError:
        return None
