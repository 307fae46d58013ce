import shutil

import numpy as np
import pytest
from posestudio.app import prepare
from posestudio.window import Window
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from posecore.data.formats import read_labels

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier
FIRST_COMPILATION_MS = 300_000


class User:
    """Works a window through its native handle, so events go wherever focus and shortcuts send them."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = Window()
        self.session = self.window.session
        self.window.showNormal()
        self.window.resize(1280, 690)
        self.activate()

    @property
    def editor(self):
        return self.session.editor

    @property
    def notice(self):
        return self.window.notice.text

    @property
    def hint(self):
        return self.window.hint_bar.lead.text()

    def activate(self):
        with self.qtbot.waitActive(self.window):
            self.window.activateWindow()

    def wait(self):
        window = self.window
        jobs = (window.curtain, window.assistant.engine, self.session.pictures, self.session.saver)
        jobs += (window.inspector, window.evaluating.evaluator, window.synthesizing, window.assisting)
        jobs += (window.opening,)
        QApplication.processEvents()
        self.qtbot.waitUntil(lambda: not any(job.busy for job in jobs), timeout=FIRST_COMPILATION_MS)
        QApplication.processEvents()

    def open(self, path):
        self.window.opening.open(path)
        self.wait()

    def press(self, *keys):
        for key in keys:
            chord = QKeySequence(key)[0]
            QTest.keyClick(self.window.windowHandle(), chord.key(), chord.keyboardModifiers())
            self.wait()

    def at(self, point, pane=None):
        """The place in the window of a point of the photo."""
        pane = pane or self.window.canvas.label_pane
        return pane.viewport().mapTo(self.window, QPointF(*pane.placement.to_widget(point)).toPoint())

    def click(self, point, right=False):
        QTest.mouseClick(self.window.windowHandle(), RIGHT if right else LEFT, PLAIN, self.at(point))
        self.wait()

    def click_widget(self, widget, position=None, modifier=PLAIN):
        place = widget.mapTo(self.window, position or widget.rect().center())
        QTest.mouseClick(self.window.windowHandle(), LEFT, modifier, place)
        self.wait()

    def click_through(self, points):
        for point in points:
            self.click(point)

    def drag(self, start, end, shift=False, release=True):
        handle, modifier = self.window.windowHandle(), Qt.KeyboardModifier.ShiftModifier if shift else PLAIN
        start, self._end = self.at(start), self.at(end)
        QTest.mousePress(handle, LEFT, modifier, start)
        for step in np.linspace(start.toTuple(), self._end.toTuple(), 4)[1:]:
            QTest.qWait(12)  # pyqtgraph drops moves that come faster than 100 a second.
            QTest.mouseMove(handle, QPoint(*step.round().astype(int).tolist()))
        if release:
            self.release()

    def release(self):
        QTest.mouseRelease(self.window.windowHandle(), LEFT, PLAIN, self._end)
        self.wait()

    def answer(self, reply):
        """Have `reply` deal with the next modal dialog. A file dialog gets a path, or None for its own."""

        def respond():
            dialog = QApplication.activeModalWidget()
            if dialog is None:
                return
            timer.stop()
            if isinstance(dialog, QFileDialog):
                if reply is not None:
                    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(reply))
                dialog.accept()
            else:
                reply(dialog)
            self.window.activateWindow()

        timer = QTimer(self.window, interval=5)
        timer.timeout.connect(respond)
        timer.start()

    def run(self, command):
        """Choose a menu entry that has no key."""
        self.window.commands[command].trigger()
        self.wait()


@pytest.fixture(scope="session")
def application(qapp):
    prepare(qapp)
    return qapp


@pytest.fixture
def new_user(application, qtbot):
    QSettings().clear()
    users = []

    def make():
        users.append(User(qtbot))
        return users[-1]

    yield make
    for user in users:
        if user.window.isVisible():
            user.window.close()
        user.window.deleteLater()
    QApplication.sendPostedEvents(None, 0)


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture(scope="session")
def demo(demo_labels):
    return read_labels(demo_labels)


@pytest.fixture
def folder(tmp_path, demo):
    """Four unlabelled demo figures."""
    (tmp_path / "photos").mkdir()
    for photo, name in zip(demo.photos, ("a1.jpg", "a2.jpg", "a10.jpg", "b.jpg"), strict=False):
        shutil.copyfile(photo.path, tmp_path / "photos" / name)
    return tmp_path / "photos"


@pytest.fixture(scope="session")
def truth(demo):
    """The first figure's joints, anatomical. It faces the camera."""
    return demo.photos[0].poses[0].points


@pytest.fixture(scope="session")
def as_seen(truth, demo):
    """The same joints with left on the viewer's left."""
    return truth[list(demo.skeleton.mirror)]


@pytest.fixture
def estimated(user, folder):
    """A user with a suggestion on the first photo. The search for other people would only take time."""
    user.run("everyone")
    user.open(folder / "a1.jpg")
    return user


@pytest.fixture
def labelled(user, folder, as_seen):
    """A user who has just clicked through the first photo."""
    user.open(folder)
    user.click_through(as_seen)
    return user
