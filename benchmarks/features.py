"""Time every feature at its usual size and at ten times that, from the command line and from Python.

    python benchmarks/features.py [FEATURE ...] [--only command|python] [--work DIR]

Each figure is from a fresh process. A command's time includes its start; Python's is that of the call, after
the imports and one estimate. Inputs are drawn figures. Results are kept in --work, so a run goes on where
it stopped. FEATURE is the beginning of a row's name.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import posecore

FORMATS = ("coco", "fashionpose", "lsp", "yolo", "cvat", "labelme", "deeplabcut")
"""Named here, since the processes' peak memory starts from this one's."""
LABELS, LARGE, FIGURES = 400, 4, 12
"""The usual counts of labelled photos, 12-megapixel photos and drawn figures."""
INTERFACES = ("command", "python")
OUT = Path("out")
PRESETS = ("quick", "balanced", "best", "paper")


class Feature(NamedTuple):
    usual: int
    command: str | None
    """`{}` is the size."""
    call: Callable[[int], object] | None
    estimates: bool = True
    grows: bool = True


def export(count: int, to: str, source: str = "coco") -> None:
    from posecore.data.formats import write_labels

    write_labels(posecore.read_labels(f"labels-{count}/{source}"), OUT / "labels", to)


def fill_store(count: int) -> None:
    """Import a label for each photo, commit 20 edits one by one, and read it all back."""
    from posecore.data.importing import plan_import
    from posecore.data.store import Edit, LabelStore

    folder = Path(f"labels-{count}/photos")
    with LabelStore(folder) as store:
        store.apply(plan_import(store, posecore.read_labels(folder.with_name("coco"))).edit())
        for name in store.names[:20]:
            store.apply(Edit({name: replace(store.get(name), split="test")}))
    posecore.read_labels(folder)
    store.file.unlink()


def open_folder(count: int) -> None:
    """Open a label file for labelling, as the window does."""
    from posecore.data.opening import open_labels

    open_labels(f"labels-{count}/coco").store.close()


def features() -> dict[str, Feature]:
    large, figures, labels, poses = "large-{}", "figures/{}.json", "labels-{}/coco", OUT / "poses.json"
    table = {
        "start: --help": Feature(1, "--help", None, grows=False),
        "start: predict": Feature(1, f"predict figures/figure_01.jpg --out {poses}", None, grows=False),
    }
    for name in FORMATS:
        table[f"export {name}"] = Feature(
            LABELS,
            f"convert labels-{{}}/coco {OUT}/labels --to {name}",
            lambda count, name=name: export(count, name),
            estimates=False,
        )
        table[f"import {name}"] = Feature(
            LABELS,
            f"convert labels-{{}}/{name} {OUT}/labels --to coco" if name != "coco" else None,
            lambda count, name=name: posecore.read_labels(f"labels-{count}/{name}"),
            estimates=False,
        )
    table |= {
        "open": Feature(LABELS, None, open_folder, estimates=False),
        "store": Feature(LABELS, None, fill_store, estimates=False),
        "predict, 12 MP": Feature(
            LARGE, f"predict {large} --out {poses}", lambda n: posecore.predict(large.format(n), out=poses)
        ),
        "people, 12 MP": Feature(
            LARGE // 2,
            f"predict {large} --people --out {poses}",
            lambda n: posecore.predict(large.format(n), out=poses, people=True),
        ),
        "evaluate": Feature(
            FIGURES // 2, f"evaluate {figures}", lambda n: posecore.evaluate(figures.format(n))
        ),
        "score a file": Feature(
            LABELS,
            f"evaluate {labels} --predictions {labels}",
            lambda n: posecore.evaluate(labels.format(n), predictions=labels.format(n)),
            estimates=False,
        ),
        "score a file, people": Feature(
            LABELS,
            f"evaluate {labels} --predictions {labels} --people",
            lambda n: posecore.evaluate_people(labels.format(n), predictions=labels.format(n)),
            estimates=False,
        ),
        "check": Feature(FIGURES, f"check {figures}", lambda n: posecore.check_labels(figures.format(n))),
        "synthesize, 10 a person": Feature(
            FIGURES // 4,
            f"synthesize {figures} --out {OUT}/more --count {{}}0 --animate",
            lambda n: posecore.synthesize(figures.format(n), OUT / "more", 10 * n, animate=True),
        ),
    }
    for preset in PRESETS:
        table[f"train {preset}"] = Feature(
            FIGURES,
            f"train {figures} --preset {preset} --base none --out {OUT}/model",
            lambda n, preset=preset: posecore.train(figures.format(n), preset, base="none"),
        )
    return table


def make_inputs() -> None:
    from PIL import Image

    from posecore.data.formats import write_labels
    from posecore.demo.pictures import write_demo_set

    drawn = posecore.read_labels(write_demo_set(Path("figures"), 10 * FIGURES, seed=1))
    for count in (size * FIGURES // part for size in (1, 10) for part in (1, 2, 4)):
        write_labels(replace(drawn, photos=drawn.photos[:count]), f"figures/{count}.json")
    for number, photo in enumerate(drawn.photos[: 3 * LARGE // 2 : 3]):
        Image.open(photo.path).resize((3000, 4000)).save(f"{number}.jpg", quality=92)
    for count in (size * LARGE // part for size in (1, 10) for part in (1, 2)):
        (folder := Path(f"large-{count}")).mkdir()
        for number in range(count):
            (folder / f"{number}.jpg").hardlink_to(f"{number % (LARGE // 2)}.jpg")
    first = drawn.photos[0]
    Image.new("RGB", first.size, "grey").save("grey.jpg")
    jpeg = Path("grey.jpg").read_bytes()
    for count in (LABELS, 10 * LABELS):
        (folder := Path(f"labels-{count}/photos")).mkdir(parents=True)
        photos = [replace(first, path=folder / f"{number}.jpg") for number in range(count)]
        for photo in photos:
            photo.path.write_bytes(jpeg + photo.path.name.encode())
        for name in FORMATS:
            write_labels(replace(drawn, photos=photos), folder.with_name(name), name)
    # Whatever is not compiled yet is compiled here.
    posecore.predict(first.path, people=True)
    posecore.synthesize(replace(drawn, photos=[first]), OUT, 1, animate=True)
    posecore.train(f"figures/{FIGURES}.json", "quick", base="none", trees=16, depth=2, views=10)
    posecore.train(f"figures/{FIGURES}.json", "paper", trees=8, depth=2, views=10)


def time_call(name: str, count: int) -> None:
    feature = features()[name]
    assert feature.call and posecore.read_labels
    if feature.estimates:
        posecore.Estimator().estimate(posecore.load_photo("figures/figure_01.jpg", 96))
    start, cpu = time.perf_counter(), time.process_time()
    feature.call(count)
    print(json.dumps([time.perf_counter() - start, time.process_time() - cpu]))


def measure(work: Path, *words: str) -> tuple[str, list[float]]:
    """A Python process's output, and its seconds, CPU seconds and peak MB."""
    shutil.rmtree(work / OUT, ignore_errors=True)
    with (work / "log.txt").open("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *words], cwd=work, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(f"{' '.join(words)} failed:\n{output}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return output, [seconds, usage.ru_utime + usage.ru_stime, megabytes]


def run(work: Path, name: str, interface: str, count: int) -> list[float]:
    if interface == "python":
        output, figures = measure(work, __file__, "--call", name, str(count))
        return [*json.loads(output.splitlines()[-1]), figures[2]]
    feature = features()[name]
    words = str(feature.command).replace("{}", str(count)).split()
    runs = [measure(work, "-m", "posecore.cli", *words)[1] for _ in range(1 if feature.grows else 5)]
    return sorted(runs)[len(runs) // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", default=[""])
    parser.add_argument("--only", choices=INTERFACES)
    parser.add_argument("--work", type=Path, default=Path("build/features"))
    options = parser.parse_args()
    work, saved = options.work / "inputs", options.work / "results.json"
    if not saved.exists():
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir(parents=True)
        measure(work, __file__, "--inputs")
        saved.write_text("{}")
    results = json.loads(saved.read_text())
    print("| Feature | From | Photos | Seconds | CPU seconds | Cores busy | Peak MB |\n" + "|---" * 7 + "|")
    for name, feature in features().items():
        ways = [way for way, has in zip(INTERFACES, (feature.command, feature.call), strict=True) if has]
        for interface in ways if name.startswith(tuple(options.features)) else ():
            if options.only not in (None, interface):
                continue
            rows = []
            for count in (feature.usual, 10 * feature.usual)[: 1 + feature.grows]:
                if (key := f"{name}/{interface}/{count}") not in results:
                    results[key] = run(work, name, interface, count)
                    saved.write_text(json.dumps(results))
                seconds, cpu, peak = results[key]
                rows.append(
                    (f"{count:,}", f"{seconds:.2f}", f"{cpu:.2f}", f"{cpu / seconds:.1f}", f"{peak:.0f}")
                )
            cells = (" → ".join(cell) for cell in zip(*rows, strict=True))
            print(f"| {name} | {interface} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--inputs"]:
            make_inputs()
        case ["--call", name, count]:
            time_call(name, int(count))
        case _:
            main()
