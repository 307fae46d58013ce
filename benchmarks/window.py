"""Time the window: launch, click to skeleton, and a folder of 50,000 12-megapixel photos.

    python benchmarks/window.py [--photo FILE] [--count N]

Each part runs in a fresh process with settings of its own. With no display, Qt draws off screen.
Every time ends when the result has been painted.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

from driver import Driver, window_environment

SIZE = (3000, 4000)
REPEATS = 15


def make_photos(source: Path | None, work: Path, count: int) -> None:
    """Enlarge a photo, with grain so that it decodes as slowly as a real one, and link it `count` times."""
    import numpy as np
    from PIL import Image, ImageOps

    from posecore.demo import demo_folder

    large = ImageOps.pad(Image.open(source or demo_folder() / "figure_01.jpg").convert("RGB"), SIZE)
    grain = np.random.default_rng(0).integers(-6, 7, (*SIZE[::-1], 1), np.int16)
    for folder in ("one", "many"):
        (work / folder).mkdir()
    photo = work / "one/photo.jpg"
    Image.fromarray((np.asarray(large) + grain).clip(0, 255).astype(np.uint8)).save(photo, quality=90)
    for number in range(count):
        (work / f"many/photo{number}.jpg").hardlink_to(photo)


def label_photos(folder: Path) -> None:
    from posecore.data.formats import read_labels
    from posecore.data.labels import LabelledPhoto
    from posecore.data.pose import Pose
    from posecore.data.store import Edit, LabelStore
    from posecore.demo import demo_folder

    pose = Pose(read_labels(demo_folder() / "labels.json").photos[0].poses[0].points * SIZE[0] / 480)
    with LabelStore(folder) as store:
        store.apply(Edit({name: LabelledPhoto(store.path(name), [pose]) for name in store.names}))
    # In time a store knows every labelled photo's hash and look, which take memory. Here all are the same.
    with closing(sqlite3.connect(store.file)) as connection, connection:
        known = connection.execute("SELECT sha256, look FROM photos WHERE sha256 NOT NULL").fetchone()
        connection.execute("UPDATE photos SET sha256 = ?, look = ?", known)


def launch(work: Path) -> dict[str, float]:
    driver = Driver()
    driver.until(driver.window.windowHandle().isExposed)
    usable = 1000 * (time.time() - float(os.environ["STARTED"]))
    driver.forget_stalls()
    driver.until_idle()
    return {
        "launch to a usable window, ms": usable,
        "longest stall while the engine loads, ms": driver.longest_stall,
    }


def estimate(work: Path) -> dict[str, float]:
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    driver = Driver(work / "one/photo.jpg")
    assistant, button = driver.window.assistant, driver.window.view_bar.estimate
    driver.until(lambda: assistant.estimate)
    first = 1000 * (time.time() - float(os.environ["STARTED"]))
    driver.until_idle()
    assert driver.session.editor.photo.poses, "no person was found, so no skeleton would be drawn"
    clicks, searches = [], []
    for _ in range(REPEATS):
        driver.session.editor.replace_photo(None, replace(driver.session.editor.photo, poses=[]))
        clicks.append(
            driver.time(
                lambda: QTest.mouseClick(button, Qt.MouseButton.LeftButton),
                lambda: driver.session.editor.photo.poses,
            )
        )
        searches.append(clicks[-1] + driver.time(driver.until_idle))
    switches = [driver.time(lambda key=key: driver.press(key)) for key in "2s3s" * 5]
    return {
        "launch with a photo to its skeleton, ms": first,
        "click to skeleton, ms": median(clicks),
        "click to the end of the search for everyone, ms": median(searches),
        "another layer or joint, ms": median(switches),
        **inspect(driver),
    }


def inspect(driver: Driver) -> dict[str, float]:
    inspector = driver.window.inspector
    times = {"open the inspector, ms": driver.time(lambda: driver.press("6"), lambda: inspector.inspection)}
    times["the first why, ms"] = driver.time(lambda: driver.press("y"), lambda: inspector.why)
    # Each key leads on to the next thing to time.
    for title, keys in (("why", "u"), ("structure", "u"), ("one map", "i"), ("every map", "")):
        switches = [
            driver.time(lambda key=key: driver.press(key), lambda: not inspector.busy) for key in ",s.s" * 5
        ]
        times[f"slowest layer or joint: {title}, ms"] = max(switches)  # Later ones may come from a cache.
        for key in keys:
            driver.press(key)
    return times


def browse(work: Path) -> dict[str, float]:
    import resource

    from PySide6.QtCore import QPoint, QPointF, Qt
    from PySide6.QtTest import QTest

    driver = Driver()
    driver.until_idle()
    window, session, loaded = driver.window, driver.session, []
    window.browser.grid.thumbnails.loaded.connect(lambda: loaded.append(True))
    opening = driver.time(lambda: window.opening.open(work / "many"), lambda: len(loaded) >= 2)
    steps = []
    for _ in range(REPEATS):
        driver.until_idle()
        steps.append(driver.time(lambda: driver.press("d"), lambda: session.pictures.current))
    driver.press("e")
    driver.until_idle()

    pane, handle, left = window.canvas.label_pane, window.windowHandle(), Qt.MouseButton.LeftButton
    joint = pane.mapTo(window, QPointF(*pane.placement.to_widget(session.editor.shown.points[0])).toPoint())
    QTest.mousePress(handle, left, pos=joint)
    places = [joint + QPoint(10 + step, step) for step in range(120)]
    frames = [driver.time(lambda place=place: QTest.mouseMove(handle, place)) for place in places]
    assert session.editor.is_dragging
    drop = driver.time(lambda: QTest.mouseRelease(handle, left, pos=places[-1]))
    driver.until_idle()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {
        "open to first thumbnails, ms": opening,
        "next photo, ms": median(steps),
        "drag, frames a second": 1000 * len(frames) / sum(frames),
        "end of a drag, ms": drop,
        "filter, ms": driver.time(lambda: session.list_photos("Done", "")),
        "peak memory with the engine, MiB": peak,
    }


def run_apart(work: Path, *arguments: str) -> str:
    environment = os.environ | window_environment(Path(tempfile.mkdtemp(dir=work)))
    command = [sys.executable, __file__, "--work", str(work), *arguments]
    environment["STARTED"] = str(time.time())
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, text=True).stdout


def report(title: str, work: Path, part: str, runs: int = 1) -> None:
    results = [json.loads(run_apart(work, "--part", part)) for _ in range(runs)]
    print(title)
    for name in results[0]:
        print(f"  {name:<44}{median(result[name] for result in results):7.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--photo", type=Path, help="a photo of a person to enlarge (default: a demo figure)")
    parser.add_argument("--count", type=int, default=50_000)
    parser.add_argument("--part", help=argparse.SUPPRESS)
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.part:
        parts = {
            "photos": lambda work: make_photos(options.photo, work, options.count),
            "labels": lambda work: label_photos(work / "many"),
            "launch": launch,
            "estimate": estimate,
            "browse": browse,
        }
        print(json.dumps(parts[options.part](options.work)), flush=True)
        os._exit(0)  # The window is still open.
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        # Apart as well, since a child's peak memory starts from its parent's.
        run_apart(work, "--part", "photos", *sys.argv[1:])
        run_apart(work, "--part", "launch")  # Compiles the kernels, if need be.
        report("Launch, median of 5", work, "launch", runs=5)
        report("One 12-megapixel photo, scale unknown", work, "estimate")
        report(f"{options.count:,} unlabelled photos", work, "browse")
        run_apart(work, "--part", "labels")
        report(f"{options.count:,} labelled photos", work, "browse")


if __name__ == "__main__":
    main()
