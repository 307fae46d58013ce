"""How `posecore predict` uses cores and memory on 12-megapixel photos, and how soon --help answers."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from posecore.demo import demo_folder

COUNTS = (20, 200)


def measure(*words: str | Path) -> tuple[float, float, float]:
    """A command's seconds, the cores that it kept busy, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "posecore.cli", *words], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"posecore {words[0]} failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return seconds, (usage.ru_utime + usage.ru_stime) / seconds, megabytes


def main() -> None:
    print(f"--help: {statistics.median(measure('--help')[0] for _ in range(9)):.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        large, out = Path(scratch, "large.jpg"), Path(scratch, "poses.json")
        Image.open(demo_folder() / "figure_01.jpg").resize((3000, 4000)).save(large, quality=92)
        measure("predict", large, "--out", out)  # Compiles, if need be.
        for count in COUNTS:
            folder = Path(scratch, str(count))
            folder.mkdir()
            for number in range(count):
                (folder / f"{number}.jpg").hardlink_to(large)
            seconds, cores, megabytes = measure("predict", folder, "--out", out)
            print(
                f"{count} photos: {count / seconds:.1f} a second, {cores:.2f} cores busy, {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
