"""Make the pictures in docs/images from the demo set: `scripts/launch python scripts/take_screenshots.py`."""

import os
import tempfile
from pathlib import Path

IMAGES = Path(__file__).resolve().parent.parent / "docs/images"


def main(home: str) -> None:
    os.environ.update(
        QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="1.5", XDG_CONFIG_HOME=home, XDG_DATA_HOME=home
    )
    import numpy as np
    from PIL import Image
    from posestudio.app import prepare, start
    from posestudio.display import View
    from posestudio.jobs.worker import is_busy
    from posestudio.theme import choose_theme
    from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from posecore.data.formats import read_labels
    from posecore.demo import demo_folder

    application = QApplication(["posestudio"])
    prepare(application)
    window = start()
    window.showNormal()
    window.resize(1280, 720)
    session = window.session

    def wait() -> None:
        loop = QEventLoop()  # QTest.qWait would hold the GIL, and starve the jobs.
        while True:
            QTimer.singleShot(200, loop.quit)
            loop.exec()
            if not is_busy(window):
                return

    def save(name: str) -> None:
        wait()
        window.grab().save(grabbed := f"{home}/{name}.png")
        IMAGES.mkdir(exist_ok=True)
        Image.open(grabbed).convert("RGB").save(IMAGES / f"{name}.webp", quality=88, method=6)

    window.opening.open_demo()
    wait()
    choose_theme("dark")
    session.go_to("figure_05.jpg")
    session.display.set("view", View.SIDE_BY_SIDE)
    wait()
    window.canvas.zoom(1.6)
    window.browser.grid.scrollTo(
        window.browser.grid.currentIndex(), window.browser.grid.ScrollHint.PositionAtTop
    )
    save("window")

    session.display.set("view", View.INSPECT)
    wait()
    session.editor.select(0, session.editor.skeleton.find("left_elbow"))
    window.commands["why"].trigger()
    window.canvas.fit()
    window.canvas.zoom(1.2)
    save("inspector")
    window.escape()

    choose_theme("light")
    session.display.set("view", View.SKELETON)
    session.go_to("figure_04.jpg")
    window.commands["next_suggestion"].trigger()
    wait()
    labels, pane = read_labels(demo_folder() / "labels.json"), window.canvas.label_pane
    truth = labels.photos[3].poses[0].points[list(labels.skeleton.mirror)]
    suggested, handle = session.editor.shown.points, window.windowHandle()
    worst = np.nanargmax(np.hypot(*(suggested - truth).T))
    ends = pane.placement.to_widget([suggested[worst], truth[worst]])
    grabbed, dropped = (pane.mapTo(window, QPointF(*end).toPoint()) for end in ends)
    QTest.mousePress(handle, Qt.MouseButton.LeftButton, pos=grabbed)
    wait()
    QTest.mouseMove(handle, dropped)
    save("labelling")
    QTest.mouseRelease(handle, Qt.MouseButton.LeftButton, pos=dropped)

    session.go_to("figure_09.jpg")
    window.commands["evaluate"].trigger()
    window.resizeDocks([window.evaluating.dock], [330], Qt.Orientation.Vertical)
    save("evaluation")
    window.evaluating.dock.hide()

    session.go_to("figure_13.jpg")
    window.commands["synthesize"].trigger()
    wait()
    window.synthesizing.panel.tabs.setCurrentIndex(1)
    save("synthesis")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
