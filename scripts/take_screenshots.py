"""Make the pictures in docs/images from the demo set: `scripts/launch python scripts/take_screenshots.py`."""

import os
import tempfile
from pathlib import Path

IMAGES = Path(__file__).resolve().parent.parent / "docs/images"


def main(home: str) -> None:
    os.environ.update(
        QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="1.5", XDG_CONFIG_HOME=home, XDG_DATA_HOME=home
    )
    from PIL import Image
    from posestudio.app import prepare, start
    from posestudio.display import View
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
        jobs = (window.curtain, window.assistant.engine, session.pictures, window.browser.grid.thumbnails)
        jobs += (window.inspector, window.evaluating.evaluator)
        loop = QEventLoop()  # QTest.qWait would hold the GIL, and starve the jobs.
        while True:
            QTimer.singleShot(200, loop.quit)
            loop.exec()
            if not any(job.busy for job in jobs):
                return

    def save(name: str) -> None:
        wait()
        window.grab().save(f"{home}/{name}")
        IMAGES.mkdir(exist_ok=True)
        Image.open(f"{home}/{name}").convert("RGB").save(IMAGES / name, optimize=True)

    window.opening.open_demo()
    wait()
    choose_theme("dark")
    session.go_to("figure_07.jpg")
    session.display.set("view", View.SIDE_BY_SIDE)
    wait()
    window.canvas.zoom(1.85)
    window.browser.grid.scrollTo(
        window.browser.grid.currentIndex(), window.browser.grid.ScrollHint.PositionAtTop
    )
    save("window.png")

    session.display.set("view", View.INSPECT)
    wait()
    session.editor.select(0, session.editor.skeleton.find("left_elbow"))
    window.commands["why"].trigger()
    window.canvas.fit()
    window.canvas.zoom(1.5)
    save("inspector.png")
    window.escape()

    choose_theme("light")
    session.display.set("view", View.SKELETON)
    session.go_to("figure_04.jpg")
    wait()
    labels, pane = read_labels(demo_folder() / "labels.json"), window.canvas.label_pane
    as_seen = labels.photos[3].poses[0].points[list(labels.skeleton.mirror)]
    places = [pane.mapTo(window, QPointF(*point).toPoint()) for point in pane.placement.to_widget(as_seen)]
    for place in places[:11]:
        QTest.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    QTest.mouseMove(window.windowHandle(), places[11])
    save("labelling.png")

    session.go_to("figure_07.jpg")
    window.commands["evaluate"].trigger()
    window.resizeDocks([window.evaluating.dock], [330], Qt.Orientation.Vertical)
    save("evaluation.png")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
