"""What the benchmarks share."""

import json
import lzma
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from posecore.data.files import write_atomically


def kept(path: Path, measure: Callable[[], Any]) -> Any:
    """The result that an earlier run left in `path`, or else a new one."""
    if not path.exists():
        write_atomically(path, json.dumps(measure()))
    return json.loads(path.read_text())


def print_table(title: str, rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it is measured. The first holds the headings."""
    print(f"\n{' '.join(title.split())}\n")
    for number, row in enumerate(rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
        if not number:
            print("|---" * len(row) + "|")


def unpacked_thunder(data: Path, work: Path) -> Path:
    if not (path := work / "thunder.onnx").exists():
        write_atomically(path, lzma.decompress((data / "peers/movenet-thunder.onnx.xz").read_bytes()))
    return path
