"""Thumbnails, decoded only when they come into view."""

from collections import OrderedDict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from posecore.data.photos import load_photo, photo_size

from ..canvas.backdrop import Placement, to_image
from .worker import Worker

KEPT_BYTES = 24 << 20
SMALLEST_COST = 1 << 12


@dataclass(frozen=True)
class Thumbnail:
    image: QImage
    """Null if the photo cannot be read."""
    size: tuple[int, int] = (1, 1)
    """The whole photo's."""

    def paint(self, painter: QPainter, frame: QRectF) -> Placement:
        """Fit the thumbnail into `frame`, and return where the photo's points then lie."""
        fitted = QRectF()
        fitted.setSize(QSizeF(*self.size).scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
        fitted.moveCenter(frame.center())
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(fitted, self.image)
        scale = fitted.width() / self.size[0]
        return Placement(scale, fitted.left() + scale / 2, fitted.top() + scale / 2)


class Thumbnails(QObject):
    """There is no queue. Views ask again as they repaint, so what was scrolled past is never decoded."""

    loaded = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._kept: OrderedDict[tuple[Path, int], Thumbnail] = OrderedDict()
        self._bytes = 0
        self._worker = Worker(self)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def get(self, path: Path, side: int) -> Thumbnail | None:
        if (key := (path, side)) in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if not self.busy:
            self._worker.run(
                lambda: Thumbnail(to_image(load_photo(path, side)), photo_size(path)),
                partial(self._keep, key),
                lambda _: self._keep(key, Thumbnail(QImage())),
            )
        return None

    def clear(self) -> None:
        self._kept.clear()
        self._bytes = 0

    def _keep(self, key: tuple[Path, int], thumbnail: Thumbnail) -> None:
        self._kept[key] = thumbnail
        self._bytes += _cost(thumbnail)
        while self._bytes > KEPT_BYTES:
            self._bytes -= _cost(self._kept.popitem(last=False)[1])
        self.loaded.emit()


def _cost(thumbnail: Thumbnail) -> int:
    return max(thumbnail.image.sizeInBytes(), SMALLEST_COST)
