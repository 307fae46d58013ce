"""Which pixels of a photo show one person."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..errors import PoseError


@dataclass(frozen=True)
class Mask:
    """Covers the whole photo, at any resolution. Packed, it takes a few kilobytes."""

    png: bytes

    @classmethod
    def of(cls, pixels: NDArray[np.bool_]) -> "Mask":
        packed = io.BytesIO()
        Image.fromarray(pixels.astype(bool)).save(packed, "PNG")
        return cls(packed.getvalue())

    def pixels(self, size: tuple[int, int]) -> NDArray[np.bool_]:
        """The mask for the photo at this width and height."""
        try:
            image = Image.open(io.BytesIO(self.png), formats=["PNG"])
            if image.mode != "1":
                raise ValueError("not black and white")
            grey = image.convert("L")
        except Exception as error:  # Decoders raise a dozen kinds of error on a broken file.
            raise PoseError("the stored cut-out is damaged; reset it in the Synthesis panel") from error
        return np.asarray(grey.resize(size, Image.Resampling.BILINEAR)) > 127
