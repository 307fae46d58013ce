import numpy as np
import pytest
from PIL import Image
from posestudio.canvas.backdrop import Backdrop, Look, Placement
from posestudio.document.heat import Heat
from posestudio.document.picture import Picture
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from posecore.data.skeleton import load_skeleton
from posecore.estimation.overlay import joint_colours
from posecore.estimation.results import Maps

DOT = (1500, 1000)


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., 2::-1].astype(int)


@pytest.fixture(scope="module")
def dotted(tmp_path_factory):
    """A black photo with a blue bump on DOT."""
    y, x = np.indices((2001, 3003))
    pixels = np.zeros((2001, 3003, 3), np.uint8)
    pixels[..., 2] = 255 * np.exp(-((x - DOT[0]) ** 2 + (y - DOT[1]) ** 2) / 72)
    path = tmp_path_factory.mktemp("dotted") / "dot.png"
    Image.fromarray(pixels).save(path, compress_level=1)
    return Picture.preview(path).completed()


@pytest.mark.parametrize("ratio", [1, 1.5, 2])
@pytest.mark.parametrize("scale", [0.2, 0.37, 1, 4.5])
def test_photo_maps_and_joints_line_up_at_every_zoom(application, dotted, scale, ratio):
    values = np.zeros((9, 9, 13), np.float32)
    values[3, 5, 1] = 1
    maps = Maps(values, (DOT[0] - 5 * 16, DOT[1] - 3 * 16), 16)
    heat = Heat.of_confidence([maps], 0, joint_colours(load_skeleton()), None)
    placement = Placement(scale, 100.3 - DOT[0] * scale, 99.6 - DOT[1] * scale)
    image = QImage(int(200 * ratio), int(200 * ratio), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    for shown, channel in ((None, 2), (heat, 0)):
        with QPainter(image) as painter:
            Backdrop().paint(painter, Look(dotted, 0, 1, shown, 1), placement, QRectF(0, 0, 200, 200))
        weight = pixels_of(image)[..., channel]
        centre = [((axis + 0.5) * weight).sum() / weight.sum() for axis in np.indices(weight.shape)[::-1]]
        assert centre == pytest.approx(placement.to_widget(DOT) * ratio, abs=0.25)


def test_the_wheel_zooms_about_the_cursor(user, folder):
    user.open(folder)
    pane, place = user.window.canvas.label_pane, QPointF(user.at((100, 200)))
    scale = pane.placement.scale
    rest = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    event = QWheelEvent(place, user.window.mapToGlobal(place), QPoint(), QPoint(0, 480), *rest)
    QApplication.sendEvent(user.window.windowHandle(), event)
    assert pane.placement.scale > 2 * scale
    assert (user.at((100, 200)) - place.toPoint()).manhattanLength() <= 2
    user.click((100, 200))
    assert user.editor.shown.points[0] == pytest.approx((100, 200), abs=0.5)


def test_gamma_brings_out_black_clothes(user, tmp_path):
    Image.new("RGB", (200, 200), (16, 16, 16)).save(tmp_path / "black.png")
    user.open(tmp_path)

    def level():
        return user.window.grab().toImage().pixelColor(user.at((100, 100))).red()

    assert level() == 16
    user.press("G")
    assert level() == 64
    user.window.display_panel.sliders["brightness"].setValue(100)
    assert level() == 128


def test_the_magnifier_enlarges_what_is_under_the_cursor(user, tmp_path):
    pixels = np.zeros((400, 400, 3), np.uint8)
    pixels[190:210, 190:210, 0] = 255
    Image.fromarray(pixels).save(tmp_path / "red.png")
    user.open(tmp_path)

    def red_area():
        QTest.mouseMove(user.window.windowHandle(), user.at((200, 200)))
        return (pixels_of(user.window.canvas.grab().toImage()) == (255, 0, 0)).all(-1).sum()

    magnified = red_area()
    user.press("M")
    assert magnified > 7 * red_area() > 0


def test_the_theme_changes(user):
    lightness = {}
    for theme in ("dark", "light"):
        user.run(f"theme_{theme}")
        lightness[theme] = user.window.grab().toImage().pixelColor(20, 300).lightness()
    assert lightness["dark"] < 60 and lightness["light"] > 220


def test_a_joint_chosen_by_keyboard_comes_into_view(labelled):
    pane = labelled.window.canvas.label_pane
    labelled.press(*"+++++", "W")
    assert pane.bounds.contains(*pane.placement.to_widget(labelled.editor.shown.points[-1]))
