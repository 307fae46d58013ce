"""Time every feature through the window, at its usual size and at ten times that.

    python benchmarks/window_features.py [FEATURE ...] [--work DIR]

Inputs, sizes and settings are those of features.py, so the two tables compare. Each figure is from a fresh
window that has loaded its model, and runs from the command until its result is painted. File dialogs are left
out. Memory is the sum over the window and its child processes. Results are kept in --work, so a run goes on
where it stopped. FEATURE is the beginning of a row's name. With no display, Qt draws off screen.
"""

import argparse
import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

import features
import psutil
from driver import Driver, window_environment
from features import FORMATS, OUT, PRESETS
from scaffold import kept

SAMPLE_SECONDS = 0.1
Timed = Callable[[], None]
"""A feature takes a driver and a size, prepares the window, and returns the part to time."""


def open_and_wait(driver: Driver, path: Path | str) -> None:
    driver.window.opening.open(Path(path))
    driver.until_idle()


def linked_copy(folder: str) -> Path:
    """So that the inputs get no label store and no models."""
    return shutil.copytree(folder, OUT / folder, copy_function=os.link)


def labelled(driver: Driver) -> int:
    from posecore.data.labels import Status

    return sum(driver.session.document.counts[status] for status in (Status.DONE, Status.PARTLY_LABELLED))


def opening(form: str, driver: Driver, count: int) -> Timed:
    def timed() -> None:
        open_and_wait(driver, f"labels-{count}/{form}")
        assert labelled(driver) == count

    return timed


def importing(form: str, driver: Driver, count: int) -> Timed:
    open_and_wait(driver, f"labels-{count}/photos")

    def timed() -> None:
        driver.window.exchange.import_labels(Path(f"labels-{count}/{form}").absolute())
        driver.until_idle()
        assert labelled(driver) == count

    return timed


def exporting(form: str, driver: Driver, count: int) -> Timed:
    from posestudio.panels.export import ExportChoice

    open_and_wait(driver, f"labels-{count}/coco")
    sides = "observer" if form == "fashionpose" else "person"

    def timed() -> None:
        driver.window.exchange.export(ExportChoice((OUT / "labels").absolute(), form, sides))
        driver.until_idle()
        assert driver.window.notice.text.startswith(f"Exported {count:,} photos")

    return timed


def estimating(everyone: bool, driver: Driver, count: int) -> Timed:
    """E, then D, on each photo."""
    assistant = driver.window.assistant
    driver.session.display.set("everyone", everyone)
    open_and_wait(driver, linked_copy(f"large-{count}"))

    def timed() -> None:
        for _ in range(count):
            driver.run("estimate")
            driver.until(lambda: assistant.estimate and not assistant.engine.busy)
            assert driver.session.editor.photo.poses
            driver.run("next")

    return timed


def suggesting(driver: Driver, count: int) -> Timed:
    """It looks for everyone, as it does by default."""
    open_and_wait(driver, linked_copy(f"large-{count}"))

    def timed() -> None:
        driver.run("suggest_all")
        driver.until(lambda: not driver.window.assisting.busy)
        assert driver.window.notice.text.startswith(f"Suggested for {count:,} photos")

    return timed


def evaluating(driver: Driver, count: int) -> Timed:
    open_and_wait(driver, f"figures/{count}.json")
    evaluating = driver.window.evaluating

    def timed() -> None:
        driver.run("evaluate")
        driver.until(lambda: not evaluating.evaluator.busy)
        evaluating.panel.tabs.setCurrentIndex(2)
        driver.until_idle()
        assert evaluating.evaluator.result.photos == count and evaluating.panel.gallery.isVisible()

    return timed


def checking(driver: Driver, count: int) -> Timed:
    open_and_wait(driver, f"figures/{count}.json")
    checker = driver.window.checking.checker

    def timed() -> None:
        driver.run("check")
        driver.until(lambda: not checker.busy)
        assert checker.report, checker.problem

    return timed


def opening_synthesis(driver: Driver, count: int) -> Timed:
    open_and_wait(driver, f"figures/{count}.json")

    def timed() -> None:
        driver.run("synthesize")
        driver.until_idle()
        assert driver.window.synthesizing.panel.studio.study

    return timed


def synthesizing(driver: Driver, count: int) -> Timed:
    opening_synthesis(driver, count)()
    panel = driver.window.synthesizing.panel
    panel.tabs.setCurrentIndex(2)
    panel.set.count.setValue(10 * count)
    panel.set.out.setText(str((OUT / "more").absolute()))

    def timed() -> None:
        panel.set.write.click()
        driver.until(lambda: not panel.writer.busy)
        assert len(panel.writer.result.photos) == 10 * count

    return timed


def training(preset: str, driver: Driver, count: int) -> Timed:
    """From opening the dialog until the new model is in use. Live maps are drawn meanwhile."""
    from posestudio.training.bases import NONE

    open_and_wait(driver, linked_copy("figures") / f"{count}.json")

    def timed() -> None:
        driver.run("train")
        dialog = driver.window.training.dialog
        dialog.preset.setCurrentIndex(dialog.preset.findData(preset))
        dialog.validation.setValue(0)
        dialog.base.activated.emit(NONE)
        driver.until(dialog.train.isEnabled)
        dialog.train.click()
        driver.until(lambda: driver.window.models.in_use)

    return timed


def table() -> dict[str, tuple[int, Callable[[Driver, int], Timed]]]:
    """Each feature's usual size, and the feature."""
    usual = {name: feature.usual for name, feature in features.features().items()}
    exchanges = {"open": opening, "import": importing, "export": exporting}
    return {
        f"{verb} {form}": (usual["export coco"], partial(exchange, form))
        for verb, exchange in exchanges.items()
        for form in FORMATS
    } | {
        "estimate, 12 MP": (usual["predict, 12 MP"], partial(estimating, False)),
        "everyone, 12 MP": (usual["people, 12 MP"], partial(estimating, True)),
        "suggest for all, 12 MP": (usual["people, 12 MP"], suggesting),
        "evaluate": (usual["evaluate"], evaluating),
        "check": (usual["check"], checking),
        "synthesis panel": (usual["check"], opening_synthesis),
        "synthesize, 10 a person": (usual["synthesize, 10 a person"], synthesizing),
        **{f"train {name}": (usual[f"train {name}"], partial(training, name)) for name in PRESETS},
    }


def time_feature(name: str, count: int) -> None:
    from posecore.data.store.location import STORE_NAME

    Path(f"labels-{count}/photos", STORE_NAME).unlink(missing_ok=True)  # An earlier import's.
    driver = Driver()
    driver.until_idle()
    timed = table()[name][1](driver, count)
    driver.forget_stalls()
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    timed()
    seconds, cpu = time.perf_counter() - start, sum(os.times()[:4]) - cpu
    print(json.dumps([seconds, cpu, driver.longest_stall, driver.longest_own_work]), flush=True)
    os._exit(0)  # The window is still open.


def children_megabytes() -> float:
    with suppress(psutil.Error):  # One has just ended.
        return sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)) / 2**20
    return 0


def measure(inputs: Path, name: str, count: int) -> list[float]:
    """Seconds, CPU seconds, the longest stall, its own work, and peak MB."""
    peak = 0.0
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(features.measure, inputs, __file__, "--call", name, str(count))
        while not wait([run], SAMPLE_SECONDS).done:
            peak = max(peak, children_megabytes())
    output, (*_, largest_process) = run.result()
    return [*json.loads(output.splitlines()[-1]), max(peak, largest_process)]


def make_inputs(inputs: Path) -> None:
    shutil.rmtree(inputs, ignore_errors=True)
    inputs.mkdir(parents=True)
    features.measure(inputs, features.__file__, "--inputs")
    measure(inputs, "synthesis panel", features.FIGURES)  # A first window compiles what it lacks.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", default=[""])
    parser.add_argument("--work", type=Path, default=Path("build/window_features"))
    options = parser.parse_args()
    inputs = options.work.absolute() / "inputs"
    os.environ |= window_environment(inputs / OUT)
    kept(options.work / "inputs.json", partial(make_inputs, inputs))
    print("| Feature | Photos | Seconds | CPU seconds | Longest stall, ms | Longest own work, ms | Peak MB |")
    print("|---" * 7 + "|")
    for name, (usual, _) in table().items():
        if name.startswith(tuple(options.features)):
            rows = []
            for count in (usual, 10 * usual):
                result = options.work / f"results/{name} {count}.json"
                seconds, cpu, *others = kept(result, partial(measure, inputs, name, count))
                rows.append([f"{count:,}", f"{seconds:.2f}", f"{cpu:.2f}", *(f"{n:.0f}" for n in others)])
            print(f"| {name} | {' | '.join(map(' → '.join, zip(*rows, strict=True)))} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--call", name, count]:
            time_feature(name, int(count))
        case _:
            main()
