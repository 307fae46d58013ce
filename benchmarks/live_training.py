"""Time a training as the window shows it: the first live map, refreshes, stalls and cancelling.

    python benchmarks/live_training.py [LABELS] [--count N] [--preset NAME] [--side PX]

It trains on copies of the first N labelled photos (by default, on drawn figures), while a pretended user
nudges a joint and steps through the photos. A short training comes first, so that kernels are compiled.
With no display, Qt draws off screen.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from itertools import cycle, pairwise
from pathlib import Path
from statistics import median

from driver import Driver, window_environment
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton

GESTURE_MS = 700


def make_folder(source: Path | None, folder: Path, count: int, side: int | None) -> None:
    from PIL import Image

    from posecore.data.formats import read_labels, write_labels
    from posecore.data.photos import load_photo
    from posecore.demo.pictures import write_demo_set

    labels = read_labels(source or write_demo_set(folder.with_name("drawn"), count=count, seed=1))
    folder.mkdir()
    photos = []
    for number, photo in enumerate(labels.photos[:count]):
        image = Image.fromarray(load_photo(photo.path))
        zoom = side / max(image.size) if side else 1
        path = folder / f"{number}.jpg"
        image.resize((round(image.width * zoom), round(image.height * zoom))).save(path, quality=92)
        poses = [replace(pose, points=pose.points * zoom, box=None) for pose in photo.poses]
        photos.append(replace(photo, path=path, poses=poses, size=None, split=None))
    write_labels(replace(labels, photos=photos), folder / "labels.json")


def ask(driver: Driver, preset: str) -> tuple[QPushButton, float]:
    """Open the dialog. Return its Train button and the time that it promises."""
    driver.run("train")
    dialog = driver.window.training.dialog
    dialog.preset.setCurrentIndex(dialog.preset.findData(preset))
    driver.until(lambda: dialog.train.isEnabled() and driver.window.training.panel.curves)
    return dialog.train, dialog.plan.forecast.seconds


def watch_training(driver: Driver, preset: str) -> dict[str, float]:
    window, session = driver.window, driver.session
    trainer, assistant = window.training.trainer, window.assistant
    refreshes, shown = [], [None]

    def note_refresh() -> None:
        if assistant.live_model not in (None, shown[0]):
            shown[0] = assistant.live_model
            refreshes.append((time.perf_counter(), assistant.live_model.limbs is None))

    gestures = cycle(
        [lambda: window.editing.nudge(1, 0)] * 3
        + [lambda: session.step(1)]
        + [lambda: window.editing.nudge(-1, 0)] * 3
        + [lambda: session.step(-1)]
    )
    user = QTimer(interval=GESTURE_MS)
    user.timeout.connect(lambda: next(gestures)())
    assistant.changed.connect(note_refresh)

    train, expected = ask(driver, preset)
    driver.forget_stalls()
    start = time.perf_counter()
    train.click()
    user.start()
    driver.until(lambda: assistant.live_model)
    first = time.perf_counter() - start
    driver.until(lambda: not trainer.is_training)
    whole = time.perf_counter() - start
    user.stop()
    driver.until_idle()
    assert window.models.in_use, window.notice.text
    gaps = [later - earlier for earlier, later in pairwise(at for at, in_a_layer in refreshes if in_a_layer)]
    return {
        "Train to the first live map, s": first,
        "between live maps, median, s": median(gaps),
        "between live maps, longest, s": max(gaps),
        "longest stall of the UI thread, ms": driver.longest_stall,
        "its longest own work, ms": driver.longest_own_work,
        "expected time, s": expected,
        "real time, s": whole,
    }


def interrupt_training(driver: Driver, preset: str) -> dict[str, float]:
    window, results = driver.window, {}
    trainer = window.training.trainer
    for name, command in (("cancel, ms", "cancel_training"), ("stop and keep, ms", "stop_and_keep")):
        ask(driver, preset)[0].click()
        driver.until(lambda: window.assistant.live_model)
        results[name] = driver.time(window.commands[command].trigger, lambda: not trainer.is_training)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("labels", nargs="?", type=Path)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--preset", default="balanced")
    parser.add_argument("--side", type=int, help="resize the photos to this many pixels on their longer side")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ |= window_environment(Path(name))
        import posecore

        folder = Path(name, "photos")
        make_folder(options.labels, folder, options.count, options.side)
        labels = posecore.read_labels(folder)
        posecore.train(labels, trees=8, views=10, validation=0.1)
        driver = Driver(folder)
        driver.until_idle()
        results = watch_training(driver, options.preset) | interrupt_training(driver, options.preset)
        driver.window.close()
    print(f"{len(labels.photos)} photos, {options.preset}")
    for title, value in results.items():
        print(f"  {title:<40}{value:8.1f}")


if __name__ == "__main__":
    main()
